"""The jobs that a run can do, such as playing a tournament or labelling rounds."""

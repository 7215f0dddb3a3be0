"""Arena settings: which models play and judge, and how. Also reads and writes arena files."""

"""The adapter for open-weight models that run on this machine, with their download and conversion."""

"""The operations that the app, the command line and the API share, so that none builds a job itself."""

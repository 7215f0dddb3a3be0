"""What the app, the command line and the API can ask of the engine. None of them puts a job together."""

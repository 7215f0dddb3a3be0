"""Reading the user's documents. Each library is imported when a file first needs it."""

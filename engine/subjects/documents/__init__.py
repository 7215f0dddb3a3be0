"""Reading the user's documents. Each format is read into blocks, and `cutting` makes passages of those."""

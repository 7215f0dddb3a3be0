"""Their shorter forms, for small models."""

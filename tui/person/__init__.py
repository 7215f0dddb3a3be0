"""A person against a model."""

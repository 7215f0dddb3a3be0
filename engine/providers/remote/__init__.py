"""Adapters for language models on a server: four API formats, and the handling of refused requests."""

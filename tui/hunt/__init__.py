"""The screen of a hunt, which is a search for the sorts of question that a model misses."""

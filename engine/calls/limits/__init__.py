"""Adaptive rate limiting: how many calls each server accepts, learnt during a run."""

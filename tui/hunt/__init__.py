"""The screen of a hunt."""

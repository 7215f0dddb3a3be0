"""The engine, which plays the game and computes every result. Nothing here imports Textual or Rich."""

VERSION = "0.2.0"

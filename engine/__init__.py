"""The game. Nothing here imports Textual or Rich."""

VERSION = "0.2.0"

"""The panes of the screens that show play."""

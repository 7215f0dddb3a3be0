"""The one model of what work will cost."""

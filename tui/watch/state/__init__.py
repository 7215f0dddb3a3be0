"""What the watching screens show, apart from how it is drawn."""

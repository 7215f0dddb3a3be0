""" "Stump my bot", in which a person types questions for a session's answerers and grades the replies."""

"""Scores of the user's own texts, for people who read them: in a terminal, or on a page."""

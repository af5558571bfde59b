"""Rebuilds the data files of the scorer. Needs the `rebuild` extra; scoring never imports it."""

"""Defaults that the functions and their commands share. This imports nothing, so that ``--help`` stays quick."""

# The agent that advises, bids and plays wherever the caller names none.
DEFAULT_AGENT = "champion"

"""Defaults that the functions and their commands share. This imports nothing, to keep ``--help`` fast."""

# The agent that advises, bids and plays wherever the caller names none.
DEFAULT_AGENT = "champion"

"""The built-in learning algorithms, one to a file. A copy of any of them runs as a user's own algorithm."""

"""The commands that measure agents."""

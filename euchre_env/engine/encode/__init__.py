"""Compiled code that writes a seat's view of a table as an observation."""

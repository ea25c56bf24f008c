"""Environments in which agents make some of the decisions."""

"""Contests among agents: leagues, comparisons over seeds, and best responses."""

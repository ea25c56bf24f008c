"""Contests among agents: leagues, comparisons of training runs over seeds, and best responses."""

"""Advice for players: the value of each option in a position, and match equity tables."""

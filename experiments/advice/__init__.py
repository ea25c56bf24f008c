"""Advice for players: the value of each option in a position, bidding charts, and match equity tables."""

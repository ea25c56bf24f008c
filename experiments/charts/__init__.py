"""Bidding charts: what an agent calls with every hand, what calling gains, and a point count that imitates it."""

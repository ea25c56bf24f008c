"""The whole tree of a small two-hand game, and strategies that are stored for every one of its information sets."""

"""The `heuristic` agent: its bidding, its card play, and what it infers."""

"""The `heuristic` agent: its hand evaluation, bidding and card play, and what it infers about the other hands."""

"""Rule-based agents: the heuristic, point-count bidders, and the ploys of The Columbus Book of Euchre."""

"""The exact (double-dummy) solver, for hands in which every seat sees every card. See docs/solver.md."""

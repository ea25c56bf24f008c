"""The exact solver, for hands in which every seat sees every card. docs/solver.md is the manual."""

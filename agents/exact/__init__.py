"""Exact best responses and equilibria, computed on a game's whole tree."""

"""Sampling the hidden cards, and the agents that search over those samples."""

"""Sampling the hidden cards, weighting those samples, and rolling them out."""

"""Datasets for offline learning: self-play saved as numpy arrays."""

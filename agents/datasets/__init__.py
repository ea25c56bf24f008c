"""Datasets for offline learning: agents' play saved as numpy arrays or for Minari."""

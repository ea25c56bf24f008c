"""Evaluating agents: playing out batches, duplicate matches, confidence intervals, and logs of the results."""

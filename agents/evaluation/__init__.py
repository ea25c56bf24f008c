"""Measuring agents: playing batches out, duplicate matches, and the intervals and logs of their results."""

"""Collectors: they play the hands of a training iteration, and keep the learner's decisions."""

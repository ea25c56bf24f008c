"""Collectors, which play the hands of a training iteration and record the learner's decisions and rewards."""

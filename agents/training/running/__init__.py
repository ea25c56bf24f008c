"""Running a trainer: starting and resuming, the loop with its budget, and the run folder."""

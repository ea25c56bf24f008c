"""The learning algorithms, one to a file, and the learner and optimizer that they share."""

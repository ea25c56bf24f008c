"""The learning algorithms, one to a file, and the code that they share, such as the base learner and the optimizer."""

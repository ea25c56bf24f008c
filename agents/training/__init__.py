"""Training by self-play: the config, the training loop, the run folder, the algorithms and their collectors."""

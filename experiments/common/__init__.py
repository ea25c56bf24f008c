"""What several experiments share: typed positions, the default agent, and worker processes."""

"""Code that several experiments share: positions that a user describes, the default agent, and worker processes."""

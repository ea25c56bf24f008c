"""The exact solver, the world sampler, and the players that search."""

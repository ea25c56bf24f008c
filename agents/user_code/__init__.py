"""Running users' own Python files: loading them as agents, recording the files that they read, and trusting them."""

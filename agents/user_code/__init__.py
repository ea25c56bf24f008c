"""Running users' own Python files: as agents, with a record of what they load and of which are trusted."""

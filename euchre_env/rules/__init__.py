"""`Rules`: the options of a game, the presets, and their validation."""

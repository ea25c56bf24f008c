"""`Rules`: the options of a game, the presets, their validation and their explanation in words."""

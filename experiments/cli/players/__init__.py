"""The commands that answer a player's questions."""

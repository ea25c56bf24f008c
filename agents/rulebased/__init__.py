"""Players that follow written rules."""

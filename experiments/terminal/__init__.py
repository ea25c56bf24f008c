"""Playing a match against agents in the terminal: reading moves, describing the table, and saving the record."""

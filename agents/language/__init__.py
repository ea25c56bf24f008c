"""Language models as agents: asking for a move, reading the reply, and counting the bad ones."""

"""Reviews of recorded games and matches, which value each bid and card and point out the mistakes."""

"""Match equity, the value of each score in a match: measuring the hands, solving the table, and storing it."""

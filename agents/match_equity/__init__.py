"""Match equity, the value of each score in a match: computing it, measuring the hands behind it, and storing them."""

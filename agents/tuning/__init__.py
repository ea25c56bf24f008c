"""Searching for a better point count, by looking its calls up in a book of calls that have been played out."""

"""A table as Python sees it: a deal, a seat's view, a situation in words, and a finished hand."""

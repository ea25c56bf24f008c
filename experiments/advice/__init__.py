"""The answers to "should I call this?": advice on one position, and charts of every hand."""

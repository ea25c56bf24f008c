"""Compiled code that turns what a seat knows into observations, action masks and views, in true or relative suits."""

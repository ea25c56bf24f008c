"""Experiments that test the ploys and claims of The Columbus Book of Euchre. See docs/columbus.md."""

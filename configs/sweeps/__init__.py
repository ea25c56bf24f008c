"""The sweeps that ship with the package."""

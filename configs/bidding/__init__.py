"""The point-count bidding systems that ship with the package."""

"""Python classes for the state of a table: `Deal`, `View`, `Situation` and `Finished`."""

"""The ``euchre`` command: a module for each subcommand, each a thin layer over a function."""

"""Hyperparameter sweeps: many training runs from one TOML file, with their learning curves and a summary."""

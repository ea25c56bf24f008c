"""Sweeps over training configs."""

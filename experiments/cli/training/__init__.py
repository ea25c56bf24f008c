"""The commands that train agents or make data to train on: train, sweep, exploit, equilibrium and export."""

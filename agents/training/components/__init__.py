"""What algorithms are built from: the optimizer, the critic, and functions that run networks and sample actions."""

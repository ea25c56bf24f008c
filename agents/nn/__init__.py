"""Neural-network agents: their features, networks and weights files, and the champions."""

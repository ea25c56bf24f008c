"""Neural-network agents: their input features, networks and weights files, and the trained champions that ship."""

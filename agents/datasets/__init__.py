"""Self-play saved as arrays, for offline learning."""

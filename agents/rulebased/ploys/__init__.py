"""The ploys of The Columbus Book of Euchre, each as a compiled function."""

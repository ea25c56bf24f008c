"""The ploys (tactics for particular situations) of The Columbus Book of Euchre, each as a compiled function."""

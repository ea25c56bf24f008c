"""The commands for people who play euchre: advise, chart, equity, review, play and rules."""

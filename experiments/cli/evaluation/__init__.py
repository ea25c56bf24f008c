"""The commands that evaluate agents or measure speed: match, league, compare, bidding, study and bench."""

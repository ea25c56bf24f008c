"""`casual`: a player that calls as often as people do, and errs now and then. See docs/people.md."""

"""The bidding benchmark: comparing bidding policies on the same deals with the same card play. See docs/bidding.md."""

"""Environments in which agents make some of the decisions: one learning seat, bidding only, or card play only."""

"""Benchmarking bidding policies. docs/bidding.md is the manual."""

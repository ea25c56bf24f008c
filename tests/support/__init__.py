"""Helpers that tests share. No test file imports another."""

"""Plumbing that knows nothing of euchre: files, options, threads and memory."""

"""Utilities that do not depend on the rules of euchre: files, options, threads, memory and type aliases."""

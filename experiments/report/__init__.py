"""Formatting the results of experiments as rows, text tables, CSV files and HTML pages."""

"""Results as records, tables, CSV and HTML."""

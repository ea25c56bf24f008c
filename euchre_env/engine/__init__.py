"""The rules, compiled: small functions over one `Table` and its `Game`. See docs/architecture.md."""

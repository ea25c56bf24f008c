"""`tune`: improving a point-count system by play. See docs/point-counts.md."""

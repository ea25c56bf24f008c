"""The Columbus book put to the test. docs/columbus.md has the method and the verdicts."""

"""Where tests find the repository's files."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
STORED = ROOT / "tests" / "stored"  # files written by each released version

"""The manual's pages, and the Python in them."""

import re

from support.paths import ROOT

PAGES = {
    path: path.read_text(encoding="utf-8")
    for path in sorted([ROOT / "README.md", ROOT / "CONTRIBUTING.md", *ROOT.glob("docs/*.md")])
}


def blocks(text):
    return re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def file_shown(name):
    """The block whose first line names this file."""
    (found,) = (block for text in PAGES.values() for block in blocks(text) if block.startswith(f"# {name}\n"))
    return found

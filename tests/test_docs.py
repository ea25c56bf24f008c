"""The manual: its Python runs as pasted, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

from euchre_env import BatchEnv, agents

ROOT = Path(__file__).parent.parent
PAGES = {path: path.read_text(encoding="utf-8") for path in sorted([ROOT / "README.md", *ROOT.glob("docs/*.md")])}


def blocks(text):
    return re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(path, id=path.name, marks=[pytest.mark.slow] * ("<!-- slow -->" in text))
        for path, text in PAGES.items()
        if blocks(text) and "<!-- tested elsewhere -->" not in text
    ],
)
def test_the_examples_run(page, tmp_path, monkeypatch):
    """A block whose first line names a file is saved as that file."""
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for block in blocks(PAGES[page]):
        if named := re.match(r"# (\w+\.py)\n", block):
            Path(named[1]).write_text(block, encoding="utf-8")
        else:
            exec(compile(block, page.name, "exec"), namespace)


def test_the_ten_line_bot_beats_passer_from_a_notebook_cell():
    (cell,) = (block for block in blocks(PAGES[ROOT / "docs" / "agents.md"]) if block.startswith("# my_bot.py"))
    exec(cell, namespace := {})
    assert len(cell.splitlines()) <= 10
    assert agents.match(namespace["bot"], "passer", deals=400).ci95[0] > 0


def test_the_documented_layout_is_the_encoders():
    assert BatchEnv(1).layout.markdown() in PAGES[ROOT / "docs" / "environments.md"]


def test_links_lead_to_files():
    links = [(page, link) for page, text in PAGES.items() for link in re.findall(r"\]\((?!http)([^)#]+)[^)]*\)", text)]
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []

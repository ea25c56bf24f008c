"""The manual: its Python runs as pasted, its commands parse, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

from euchre_env import BatchEnv, agents
from euchre_env.experiments.cli.app import build

from support.manual import PAGES, blocks, file_shown
from support.paths import ROOT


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
    cell = file_shown("my_bot.py")
    exec(cell, namespace := {})
    assert len(cell.splitlines()) <= 10
    assert agents.match(namespace["bot"], "passer", deals=400).ci95[0] > 0


def test_the_documented_layout_is_the_encoders():
    assert BatchEnv(1).layout.markdown() in PAGES[ROOT / "docs" / "environments.md"]


def test_the_commands_shown_are_ones_that_the_program_takes():
    shown = [
        command
        for text in PAGES.values()
        for command in re.findall(r"(?:^|^\$ |&& )euchre ([^&\n]+)", text, re.MULTILINE)
    ]
    assert len(shown) > 20
    for command in shown:
        build().parse_args(shlex.split(command, comments=True), print_error=False, exit_on_error=False)


def test_the_make_targets_named_exist():
    named = {
        target for text in PAGES.values() for target in re.findall(r"(?:^|`)make ([\w-]+)(?:`|  )", text, re.MULTILINE)
    }
    assert {"train", "test"} <= named <= set(re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE))


def anchors(text):
    """As GitHub makes them from the headings."""
    prose = re.sub(r"^```.*?^```", "", text, flags=re.MULTILINE | re.DOTALL)
    headings = re.findall(r"^#+ (.+)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target.read_text(encoding="utf-8")), f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[ROOT / "README.md"]
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []

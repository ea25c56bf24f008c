"""The rule book's tables of options and clashes, generated from the options' declarations.

``python -m euchre_env.rules.rule_book docs/rules.md`` rewrites them in the page.
"""

import re
from argparse import ArgumentParser
from pathlib import Path

from euchre_env.errors import EuchreError
from euchre_env.rules.options import Needs, allowed_values, declarations


def options_table() -> str:
    """A Markdown table of every option, with its values, default and meaning."""
    rows = [
        f"| `{name}` | {_values(name)} | {_code(option.default)} | {option.meaning} |"
        for name, option in declarations().items()
    ]
    return "\n".join(["| Option | Values | Default | Meaning |", "|---|---|---|---|", *rows])


def clashes_table() -> str:
    """A Markdown table of what each option needs of the others."""
    rows = []
    for name, option in declarations().items():
        if requirements := _requirements(option.needs) + [clash.requirement for clash in option.clashes]:
            rows.append(f"| `{name}` | {'; '.join(requirements)} |")
        for value, needs in option.value_needs.items():
            rows.append(f"| `{name}={value}` | {'; '.join(_requirements(needs))} |")
    return "\n".join(["| Option | Needs |", "|---|---|", *rows])


def with_current_tables(page: str) -> str:
    """The rule book's text, with each table replaced. A table is found by its two heading lines."""
    for table in (options_table(), clashes_table()):
        heading = "\n".join(table.splitlines()[:2])
        found = re.search(re.escape(heading) + r"(\n\|.*)*", page)
        if found is None:
            raise EuchreError(f"the page has no table headed {table.splitlines()[0]}")
        page = page[: found.start()] + table + page[found.end() :]
    return page


def _code(value: object) -> str:
    return f"`{value}`".lower()


def _values(name: str) -> str:
    allowed = allowed_values(name)
    if allowed.limits:
        values = "{:,.0f} to {:,.0f}".format(*allowed.limits)
    else:
        values = ", ".join(map(_code, allowed.choices)) or "switch"
    return f"{values}, `none`" if allowed.optional else values


def _requirements(needs: Needs) -> list[str]:
    return [" or ".join([_code(f"{other}={first}"), *map(_code, others)]) for other, (first, *others) in needs.items()]


if __name__ == "__main__":
    parser = ArgumentParser(description="Rewrite the rule book's tables of options and clashes.")
    parser.add_argument("page", type=Path, help="the path of docs/rules.md")
    path = parser.parse_args().page
    path.write_text(with_current_tables(path.read_text(encoding="utf-8")), encoding="utf-8")

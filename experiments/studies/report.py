"""Writing a study's files: its tables as Markdown, its pictures, and the JSON result."""

import json
import re
from pathlib import Path

from euchre_env.experiments.studies.glossary import notes, ploy_meanings, term_meanings
from euchre_env.experiments.studies.verdicts import Study
from euchre_env.experiments.studies.wording import setting, titled_tables
from euchre_env.util.files import write_together

FILES = TABLES, PLOT, BREAKDOWN, RESULT = "verdicts.md", "verdicts.png", "breakdown.png", "result.json"


def write_study(study: Study, folder: Path) -> None:
    """Write `FILES` into the folder. A picture is left out if the study has nothing to show in it."""
    from euchre_env.experiments.report.html import png  # matplotlib is slow to import
    from euchre_env.experiments.studies.plots import breakdown_plot, verdict_plot

    write_together(
        {
            folder / TABLES: markdown(study).encode(),
            folder / PLOT: png(verdict_plot(study)) if study.ploys else None,
            folder / BREAKDOWN: png(breakdown_plot(study)) if any(ploy.groups for ploy in study.ploys) else None,
            folder / RESULT: json.dumps(study.to_dict(), indent=2).encode(),
        }
    )


def markdown(study: Study) -> str:
    """Return the study's tables as Markdown, with their keys."""
    blocks = [_escaped(setting(study))]
    for title, (header, rows, text_columns, key) in titled_tables(study):
        ruler = ["---" if column < text_columns else "--:" for column in range(len(header))]
        lines = ["| " + " | ".join(map(_escaped, row)) + " |" for row in (header, ruler, *rows)]
        blocks += [f"### {_escaped(title)}", "\n".join(lines), *map(_escaped, key)]
    for title, meanings in (("What each ploy says", ploy_meanings(study)), ("Terms", term_meanings(study))):
        if meanings:
            blocks += [f"### {title}", "\n".join(_escaped(f"- {name}: {text}") for name, text in meanings.items())]
    return "\n\n".join([*blocks, *map(_escaped, notes(study))]) + "\n"


def _escaped(text: str) -> str:
    """Escape Markdown's special characters, which the name of a user's maxim or agent may contain."""
    return re.sub(r"[\\`*<>\[\]|&]", r"\\\g<0>", text)

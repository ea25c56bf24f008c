"""LaTeX tables that need no extra package, in which a user's names stay text."""

import re
from collections.abc import Iterable, Sequence

from euchre_env.util.files import printable

_SPECIAL = re.compile(r"[\\~^<>|\[*&%$#_{}]|-(?=-)")
# The others take a backslash. A row that starts with [ or * would be read as an argument of the \\ before it.
_SPELLED = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "-": "-{}"}
_SPELLED |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}


def latex_text(text: str) -> str:
    """Escape text so that LaTeX prints it as it is."""
    return _SPECIAL.sub(lambda found: _SPELLED.get(found[0], "\\" + found[0]), printable(text))


def tabular(alignment: str, header: Sequence[str], rows: Iterable[Sequence[str]], notes: Sequence[str] = ()) -> str:
    """Return a ``tabular`` of cells that are already LaTeX. Each of the ``notes`` is a full-width row at the foot."""
    lines = [" & ".join(header) + r" \\ \hline", *(" & ".join(row) + r" \\" for row in rows)]
    if notes:
        lines += [r"\hline", *(rf"\multicolumn{{{len(header)}}}{{l}}{{{note}}} \\" for note in notes)]
    return "\n".join([rf"\begin{{tabular}}{{{alignment}}}", *lines, r"\end{tabular}", ""])

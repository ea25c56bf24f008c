"""Self-contained HTML reports: one file with its styles and plots embedded, which loads nothing from the network."""

import base64
import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from matplotlib.figure import Figure

from euchre_env.cards import JOKER, parse_card
from euchre_env.errors import EuchreError
from euchre_env.render import card_face

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")  # colour-blind safe
GREY = "#777777"
_DPI = 150
_PLOT_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": "medium",
    "font.size": 9,
    "legend.frameon": False,
    "text.parse_math": False,  # so that dollar signs in a name are not read as maths
}


@contextmanager
def plot(width: float, height: float) -> Iterator[Figure]:
    """Yield a figure of this size in inches, with the reports' plot style active. It needs no display."""
    with matplotlib.rc_context(_PLOT_STYLE):
        yield Figure(figsize=(width, height), dpi=_DPI, layout="constrained")


def png(figure: Figure) -> bytes:
    """Return a figure as the bytes of a PNG file."""
    image = io.BytesIO()
    with matplotlib.rc_context(_PLOT_STYLE):
        figure.savefig(image, format="png", metadata={"Software": None})
    return image.getvalue()


def render(template: str, /, **values: Any) -> str:
    """Render a page from ``templates/``, with every value escaped.

    A template extends ``base.html``, and has the filters ``figure(description)``, ``card`` and ``cards``.
    """
    return _environment().get_template(template).render(**values)


def _figure(figure: Figure, description: str) -> Markup:
    content = base64.b64encode(png(figure)).decode()
    width = round(100 * figure.get_figwidth())
    return Markup('<img src="data:image/png;base64,{}" alt="{}" width="{}">').format(content, description, width)


def _card(name: str) -> Markup:
    """Return a card as HTML with its suit's symbol. Any other action is returned as escaped text."""
    try:
        card = parse_card(name)
    except EuchreError:
        return Markup.escape(name)
    face = "joker" if card == JOKER else card_face(card)
    return Markup('<span class="card{}">{}</span>').format(" red" if card[1] in "dh" else "", face)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "figure": _figure,
        "card": _card,
        "cards": lambda names: Markup(" ").join(map(_card, names)),
    }
    return environment

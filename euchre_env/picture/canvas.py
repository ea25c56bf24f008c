"""Drawing primitives for pictures of the table: boxes, text, suit symbols and cards."""

from functools import cache
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from euchre_env.cards import JOKER
from euchre_env.state.situation import FACE_DOWN

Point = tuple[float, float]

SCALE = 2  # Pillow does not antialias shapes, so pictures are drawn this many times larger and then reduced
_CARD_ASPECT = 1.4  # height over width
PAPER, INK, RED, GOLD = "#fdfbf5", "#20242b", "#c62c34", "#f2c85b"
_BACK, _BACK_PATTERN, _EDGE, _TRUMP_PAPER, _PURPLE = "#27487f", "#5577b3", "#8d8a80", "#fff1c4", "#6b3fa0"
_SHADOW = 6


class Canvas:
    """An image to draw on. Sizes are in pixels of the finished picture, and ``at`` is the centre of what is drawn."""

    def __init__(self, image: Image.Image) -> None:
        self.image = image
        self._draw = ImageDraw.Draw(image, "RGBA")

    def box(self, at: Point, size: Point, radius: float, fill: str | None, outline: str | None = None) -> None:
        """Draw a rectangle with rounded corners."""
        corners = [SCALE * (at[axis] + sign * size[axis] / 2) for sign in (-1, 1) for axis in (0, 1)]
        self._draw.rounded_rectangle(corners, SCALE * radius, fill, outline, width=SCALE)

    def text(self, at: Point, text: str, size: float, fill: str, anchor: str = "mm", bold: bool = False) -> None:
        """Draw text. ``anchor`` is Pillow's, and centres it by default."""
        where, stroke = (SCALE * at[0], SCALE * at[1]), size / 24 if bold else 0.0
        self._draw.text(where, text, fill, _font(round(SCALE * size)), anchor, stroke_width=stroke)

    def pip(self, at: Point, suit: str, size: float) -> None:
        """Draw a suit's symbol, given its letter. ``k`` draws the joker's star."""
        self._paste(at, _colour(suit), _pip(suit, round(SCALE * size)))

    def card(self, at: Point, name: str, width: int, tilt: float = 0, trump: bool = False, dim: bool = False) -> None:
        """Draw a card, rotated clockwise by ``tilt`` degrees."""
        card = _card(name, width, trump, dim)
        card = card.rotate(-tilt, Image.Resampling.BILINEAR, expand=True) if tilt else card
        self._paste(at, card, card)

    def _paste(self, at: Point, source: Image.Image | str, mask: Image.Image) -> None:
        corner = (round(SCALE * at[0] - mask.width / 2), round(SCALE * at[1] - mask.height / 2))
        self.image.paste(source, corner, mask)


def text_width(text: str, size: float) -> float:
    """Return the width of ``text`` at a font size, in pixels of the finished picture."""
    return float(_font(round(SCALE * size)).getlength(text)) / SCALE


@cache
def _font(size: int) -> Any:
    return ImageFont.load_default(size)


def _colour(suit: str) -> str:
    return {"h": RED, "d": RED, "k": _PURPLE}.get(suit, INK)


@cache
def _pip(suit: str, size: int) -> Image.Image:
    """Return a suit's symbol as a mask. Its outlines are polygons in the square from -1 to 1, with y downwards."""
    turn = np.linspace(0, 2 * np.pi, 121)
    sin, cos = np.sin(turn), np.cos(turn)
    lobes = 13 * cos - 5 * np.cos(2 * turn) - 2 * np.cos(3 * turn) - np.cos(4 * turn)
    heart = 0.92 * sin**3, -(lobes + 2.5) / 15
    stem = np.array([-0.1, -0.07, -0.16, -0.34, 0.34, 0.16, 0.07, 0.1]), np.array([-2, 5, 8, 10, 10, 8, 5, -2]) / 10
    leaves = [(x + 0.44 * sin, y + 0.44 * cos) for x, y in ((0, -0.52), (-0.5, 0.2), (0.5, 0.2))]
    points = np.where(np.arange(10) % 2, 0.42, 1.0)
    outlines = {
        "h": [heart],
        "s": [(heart[0], -0.84 * heart[1] - 0.18), stem],
        "d": [(0.78 * np.sign(sin) * abs(sin) ** 2.3, np.sign(cos) * abs(cos) ** 2.3)],
        "c": [*leaves, (0.25 * sin, 0.25 * cos), stem],
        "k": [(points * sin[:-1:12], -points * cos[:-1:12])],
    }
    mask = Image.new("L", (256, 256))
    for x, y in outlines[suit]:
        ImageDraw.Draw(mask).polygon((128 + 127 * np.column_stack([x, y])).ravel().tolist(), 255)
    return mask.resize((size, size), Image.Resampling.LANCZOS)


@cache
def _card(name: str, width: int, trump: bool, dim: bool) -> Image.Image:
    """Return the image of a card and its shadow, on a transparent background."""
    height, radius = round(_CARD_ASPECT * width), width / 10
    face = Canvas(Image.new("RGB", (SCALE * width, SCALE * height), _TRUMP_PAPER if trump else PAPER))
    centre, suit = (width / 2, height / 2), name[1]
    if name == FACE_DOWN:
        face.box(centre, (0.86 * width, height - 0.14 * width), radius / 2, _BACK)
        for column, row in np.ndindex(7, 10):
            if (column + row) % 2:
                spot = (centre[0] + (column - 3) * width / 9.5, centre[1] + (row - 4.5) * width / 8.8)
                face.box(spot, (width / 14, width / 14), width / 40, _BACK_PATTERN)
    else:
        rank = {"T": "10"}.get(name[0], name[0]) if name != JOKER else JOKER
        face.text((0.22 * width, 0.22 * width), rank, (0.34 - 0.04 * len(rank[1:])) * width, _colour(suit), bold=True)
        face.pip((0.22 * width, 0.52 * width), suit, 0.23 * width)
        face.pip((0.61 * width, height - 0.4 * width), suit, 0.56 * width)
    if dim:
        face.box(centre, (width, height), 0, "#14281e66")

    whole, shape = (0, 0, face.image.width - 1, face.image.height - 1), Image.new("L", face.image.size)
    ImageDraw.Draw(face.image).rounded_rectangle(whole, SCALE * radius, outline=_EDGE)
    ImageDraw.Draw(shape).rounded_rectangle(whole, SCALE * radius, 255)
    margin = SCALE * _SHADOW
    card = Image.new("RGBA", (shape.width + 2 * margin, shape.height + 2 * margin))
    card.paste("#00000070", (margin, margin + SCALE), shape)
    card = card.filter(ImageFilter.GaussianBlur(margin / 3))
    card.paste(face.image, (margin, margin), shape)
    return card

"""Rendering a position as an image, from one seat's point of view."""

from collections.abc import Sequence
from functools import cache
from math import cos, sin, tau

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from euchre_env.cards import SUITS
from euchre_env.engine.table import NONE
from euchre_env.layout import PILES
from euchre_env.picture.canvas import GOLD, INK, PAPER, SCALE, Canvas, Point, text_width
from euchre_env.state.prompt import in_display_order
from euchre_env.state.situation import FACE_DOWN, Situation
from euchre_env.state.view import View
from euchre_env.util.types import Array

WIDTH, HEIGHT = 800, 560
_MIDDLE = (400, 282)
_SIDE_COLOURS = ("#6db7ff", "#ff9466", "#c9a2ff", "#7fe0c3", "#ff9ccb", "#e3e07a")
_BACKGROUND, _NAMEPLATE, _FAINT = "#15191e", "#0a1f16d8", "#b9cfc2"
_LONGEST_TITLE = 36


def render_picture(view: View, row: int = 0) -> Array:
    """Draw what one seat knows of a position, with that seat at the bottom.

    Parameters
    ----------
    view
        The positions. Hidden cards are never drawn, even from a revealed view.
    row
        The row of the view to draw.

    Returns
    -------
    ndarray
        A ``(HEIGHT, WIDTH, 3)`` uint8 RGB image.

    Raises
    ------
    EuchreError
        If ``row`` is out of range.
    """
    view = view.concealed()
    scene = _Scene(view.situation(row), view.tables[row], view.action_names)
    scene.draw()
    return np.array(scene.canvas.image.reduce(SCALE))


@cache
def _empty_table() -> Image.Image:
    size = (SCALE * WIDTH, SCALE * HEIGHT)
    canvas, centre = Canvas(Image.new("RGB", size, _BACKGROUND)), (WIDTH / 2, 299)
    canvas.box(centre, (784, 510), 96, "#5b3a22", "#7d5433")
    canvas.box(centre, (764, 490), 86, "#2c1b0f")
    felt = ImageOps.colorize(Image.radial_gradient("L").resize(size), "#23875a", "#0a3f29")
    shape = Image.new("L", size)
    ImageDraw.Draw(shape).rounded_rectangle([SCALE * edge for edge in (20, 56, 780, 542)], SCALE * 84, 255)
    canvas.image.paste(felt, mask=shape)
    return canvas.image


class _Scene:
    """One picture being drawn. Coordinates are in pixels of the finished image."""

    def __init__(self, seen: Situation, table: np.void, names: Sequence[str]) -> None:
        self.seen, self.rules, self.table, self.names = seen, seen.rules, table, names
        self.canvas = Canvas(_empty_table().copy())

    def draw(self) -> None:
        """Draw the heading, every seat, the middle of the table and the legal calls."""
        self._heading()
        for seat in range(self.rules.seats):
            if seat == self.seen.seat:
                self._own_hand()
                self._nameplate((400, 530), seat)
            else:
                x, y = self._around(seat, 296, 176)
                self._fan((x, y - 10), [FACE_DOWN] * self._held(seat), 36, 13)
                self._nameplate((x, y + 32), seat)
            if self.rules.covered:
                self._piles(seat)
        self._middle()
        self._calls()

    def _around(self, seat: int, across: float, down: float) -> Point:
        """Return a seat's point on an ellipse with these radii. Seats go clockwise from the viewer's, at the bottom."""
        angle = tau * (seat - self.seen.seat) / self.rules.seats
        return _MIDDLE[0] - across * sin(angle), _MIDDLE[1] + down * cos(angle)

    def _heading(self) -> None:
        seen, canvas, title = self.seen, self.canvas, str(self.rules)
        title = title if len(title) <= _LONGEST_TITLE else f"{title[: _LONGEST_TITLE - 3]}..."
        canvas.text((20, 23), title, 15, _FAINT, "lm")
        for side, points in enumerate(seen.score):
            x = 762 - 44 * (len(seen.score) - 1 - side)
            canvas.box((x, 23), (38, 24), 7, _SIDE_COLOURS[side])
            canvas.text((x, 23), str(points), 15, INK, bold=True)
        canvas.text((780 - 44 * len(seen.score), 23), "score", 13, _FAINT, "rm")
        if seen.trump:
            self._button((400, 23), seen.trump, f"{seen.trump} are trump" if seen.trump in SUITS else seen.trump)

    def _nameplate(self, at: Point, seat: int) -> None:
        (x, y), canvas = at, self.canvas
        to_move = seat == self.table["player"] and self.seen.phase != "over"
        canvas.box(at, (140, 38), 10, _NAMEPLATE, GOLD if to_move else None)
        canvas.box((x - 56, y - 8), (9, 9), 4.5, _SIDE_COLOURS[seat % self.rules.sides])
        canvas.text((x - 46, y - 8), f"Seat {seat}", 13, PAPER, "lm", bold=True)
        canvas.text((x - 61, y + 9), self._status(seat), 11, _FAINT, "lm")
        if seat == self.seen.dealer:
            canvas.box((x + 41, y - 8), (44, 14), 7, PAPER)
            canvas.text((x + 41, y - 8), "dealer", 10, INK)

    def _status(self, seat: int) -> str:
        """Return the text under a seat's name: its latest calls, or its tricks and its role."""
        seen = self.seen
        if seat in seen.sitting_out:
            return "sitting out"
        if not seen.trump:
            said = [move.action for move in seen.bids if move.seat == seat and self._is_call(move.action)]
            return ", ".join(said[-3:]).replace("-", " ")
        notes = [f"{seen.tricks_won[seat]} trick{'' if seen.tricks_won[seat] == 1 else 's'}"]
        if seat == seen.maker:
            notes.append(f"bid {self.table['bid']}" if self.table["bid"] else "maker")
            if self.table["called_suit"] != NONE:
                notes[-1] = f"calls {SUITS[self.table['called_suit']]}"
        if (seat == seen.maker and seen.alone) or seat == self.table["lone_defender"]:
            notes.append("alone")
        return ", ".join(notes)

    def _is_call(self, action: str) -> bool:
        return action in self.names[self.names.index("pass") :]

    def _held(self, seat: int) -> int:
        """Count the cards in a seat's hand, leaving out those in its piles on the table."""
        rules, table = self.rules, self.table
        played = int(table["played"][seat] & ~table["face_up"]).bit_count()
        if rules.covered:
            return rules.hand_size - 2 * PILES - played
        if rules.first_packet and not self.seen.trump:
            return rules.first_packet
        undiscarded = seat == self.seen.dealer and table["picked_up"] and table["discard"] == NONE
        return rules.hand_size + int(undiscarded) - played

    def _own_hand(self) -> None:
        seen = self.seen
        hand = in_display_order(seen, (card for card in seen.hand if card not in seen.face_up[seen.seat]))
        # A hand that its owner has not seen is drawn face down, as when the dealer names trump for a turned-up joker.
        self._fan((400, 458), hand or [FACE_DOWN] * self._held(seen.seat), 68, 46, own=True)

    def _fan(self, at: Point, cards: Sequence[str], width: int, gap: float, own: bool = False) -> None:
        gap = min(gap, 6.5 * gap / max(len(cards) - 1, 1))
        for place, card in enumerate(cards):
            offset = (place - (len(cards) - 1) / 2) * gap
            tilt = offset / (14 if own else 3)
            self._card((at[0] + offset, at[1] + offset * tilt / 115), card, width, tilt, own)

    def _card(self, at: Point, card: str, width: int, tilt: float = 0, own: bool = False) -> None:
        """Draw a card. Trumps are tinted, and the viewer's own cards are dimmed when they are not legal choices."""
        seen, face_up = self.seen, card != FACE_DOWN
        choosing = own and any(not self._is_call(action) for action in seen.legal)
        trump = face_up and seen.suit(card) == seen.trump
        self.canvas.card(at, card, width, tilt, trump, dim=choosing and card not in seen.legal)

    def _piles(self, seat: int) -> None:
        """Draw a seat's piles in the two-handed games where face-up cards cover face-down ones."""
        own, dealt = seat == self.seen.seat, self.table["deck"][seat * self.rules.hand_size :].tolist()
        for pile in range(PILES):
            x, y = 552 + 54 * pile, 462 if own else 124
            if dealt[2 * PILES + pile] == NONE:
                self._card((x, y - 8), FACE_DOWN, 48)
            for card in (dealt[PILES + pile], dealt[2 * PILES + pile]):
                if card != NONE and self.names[card] in self.seen.face_up[seat]:
                    self._card((x, y), self.names[card], 48, own=own)

    def _middle(self) -> None:
        """Draw the current trick, the last trick, the upcard and the undealt cards."""
        seen, canvas, (x, y) = self.seen, self.canvas, _MIDDLE
        over = seen.phase == "over"
        trick = seen.trick or (seen.tricks[-1] if over and seen.tricks else ())
        reach = (42 + 6 * self.rules.seats, 26 + 5 * self.rules.seats)
        places = [(self._around(seat, *reach), card) for seat, card in trick]
        for at, card in sorted(places, key=lambda place: place[0][1]):  # from the top, so that no rank is covered
            self._card(at, card, 56, tilt=(at[0] - x) / 12)
        if seen.tricks and not over:
            canvas.text((120, 458), "last trick", 11, _FAINT)
            for place, (_, card) in enumerate(seen.tricks[-1]):
                self._card((120 + 22 * (place - (len(seen.tricks[-1]) - 1) / 2), 492), card, 32)
        if seen.upcard is None:
            return
        if seen.trump or self.table["passed_upcard"] >> seen.dealer & 1:
            canvas.text((680, 458), "picked up" if self.table["picked_up"] else "turned down", 11, _FAINT)
            self._card((680, 492), seen.upcard, 32)
        if not seen.trump:
            for layer in range(min(self.rules.stock + 1, 3)):
                self._card((x - 6 + 2 * layer, y - 2 * layer), FACE_DOWN, 60, tilt=-4)
            if not self.table["passed_upcard"] >> seen.dealer & 1:
                self._card((x + 10, y), seen.upcard, 60, tilt=7)

    def _calls(self) -> None:
        """Draw a button for each legal action that is not a card."""
        calls = [action for action in self.seen.legal if self._is_call(action)]
        labels = [call.removeprefix("bid-") for call in calls]
        widths = [_button_width(call, label) + 6 for call, label in zip(calls, labels, strict=True)]
        left = (WIDTH - sum(widths)) / 2
        for call, label, width in zip(calls, labels, widths, strict=True):
            self._button((left + width / 2, 384), call, label)
            left += width

    def _button(self, at: Point, action: str, label: str) -> None:
        (x, y), width = at, _button_width(action, label)
        self.canvas.box(at, (width, 26), 13, PAPER)
        self.canvas.text((x + width / 2 - 12, y), label, 14, INK, "rm")
        if action in SUITS:
            self.canvas.pip((x - width / 2 + 17, y), action[0], 15)


def _button_width(action: str, label: str) -> float:
    return text_width(label, 14) + 24 + (18 if action in SUITS else 0)

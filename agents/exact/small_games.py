"""Games on a few cards, small enough for other solvers to check ours and to be timed against it.

They get the game in Gambit's EFG format. That is written by playing every line of every deal in a `BatchEnv`, and
shares no code with our own tree.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from euchre_env.agents.game_tree.building import build_subgame
from euchre_env.agents.game_tree.records import Subgame
from euchre_env.cards import card_names
from euchre_env.engine.table import NONE
from euchre_env.envs.batch import BatchEnv
from euchre_env.rules.definition import Rules
from euchre_env.state.deal import Deal
from euchre_env.state.view import View

_SUITS = "cdhs"


class Efg(NamedTuple):
    """A game as EFG text, and a view for each information set, which is named for its row in ``views``."""

    text: str
    views: View


class SmallGame(NamedTuple):
    """The game in which one upcard is turned, and both hands are dealt from a few cards."""

    rules: str
    upcard: str | None  # a club or the joker, as in a `GameTree`
    pack: str  # the cards, with spaces between them

    def subgame(self) -> Subgame:
        """Build our tree of it."""
        rules = Rules.of(self.rules)
        names = card_names(rules.deck, rules.joker)
        upcard = names.index(self.upcard) if self.upcard else NONE
        return build_subgame(rules, upcard, [names.index(card) for card in self.pack.split()])

    def efg(self, dealer: int = 1, frame: int = 0) -> Efg:
        """Write it for other solvers, with each suit ``s`` renamed ``s ^ frame``."""

        def renamed(card: str) -> str:
            return card if card == "Jk" else card[0] + _SUITS[_SUITS.index(card[1]) ^ frame]

        rules, upcard = Rules.of(self.rules), self.upcard and renamed(self.upcard)
        return _efg_of(rules, _all_deals(rules, upcard, [*map(renamed, self.pack.split())], dealer))


def _all_deals(rules: Rules, upcard: str | None, pack: Sequence[str], dealer: int) -> list[Deal]:
    """List every way to deal two hands from the cards of ``pack``, each as often as it can arise."""
    hands = [
        [*packet, *(place for place in hand if place not in packet)]
        for hand in combinations(range(len(pack)), rules.hand_size)
        for packet in combinations(hand, rules.first_packet or 0)
    ]
    return [
        Deal(dealer, [[pack[place] for place in hand] for hand in (first, second)], upcard)
        for first in hands
        for second in hands
        if set(first).isdisjoint(second)
    ]


def _efg_of(rules: Rules, deals: Sequence[Deal]) -> Efg:
    """Write the game in which one of ``deals`` is drawn. Players are seats, and forced moves are left out."""
    batch = BatchEnv(len(deals), rules, autoreset=False, skip_forced=True, observations=False)
    batch.reset(deals)
    paths: list[tuple[int, ...]] = [(deal,) for deal in range(len(deals))]  # by table: its deal, then its actions
    lines: dict[tuple[int, ...], str] = {}
    infosets: dict[bytes, tuple[int, int]] = {}  # by what is known: the row in `views`, and the number for its seat
    views, counts = [], Counter[int]()
    while paths:
        view = batch.view()
        known = np.column_stack([view.player, view.upcard, view.hands, view.tables["packet"], view.history().actions])
        new_rows = []
        for row, (path, seat, mask) in enumerate(zip(paths, view.player.tolist(), view.action_mask, strict=True)):
            if (key := known[row].tobytes()) not in infosets:
                counts[seat] += 1
                infosets[key] = (len(infosets), counts[seat])
                new_rows.append(row)
            name, number = infosets[key]
            actions = " ".join(f'"{view.action_names[action]}"' for action in np.flatnonzero(mask))
            lines[path] = f'p "" {seat + 1} {number} "{name}" {{ {actions} }} 0'
        views.append(view[new_rows])

        rows, moves = np.nonzero(view.action_mask)
        batch, paths = batch[rows], [(*paths[row], int(move)) for row, move in zip(rows, moves, strict=True)]
        step = batch.step(moves)
        for row in np.flatnonzero(step.terminated).tolist():
            lines[paths[row]] = f't "" {len(lines)} "" {{ {step.rewards[row, 0]:g} {step.rewards[row, 1]:g} }}'
        paths = [path for path, over in zip(paths, step.terminated, strict=True) if not over]
        if paths:
            batch = batch[~step.terminated]

    chances = " ".join(f'"deal{deal}" 1/{len(deals)}' for deal in range(len(deals)))
    header = ['EFG 2 R "euchre" { "seat0" "seat1" } ""', f'c "" 1 "" {{ {chances} }} 0']
    return Efg("\n".join(header + [lines[path] for path in sorted(lines)]) + "\n", View.concatenate(views))

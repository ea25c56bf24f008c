"""The call for every hand, for one seat and upcard."""

import math
import os
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.duplicate import DEFAULT_DEALS, MAX_UNITS
from euchre_env.agents.evaluation.provenance import provenance
from euchre_env.agents.rulebased.pointcount import require_countable
from euchre_env.agents.specs import AgentLike, load
from euchre_env.cards import JOKER, SUIT_LETTERS, SUITS, card_names, parse_card
from euchre_env.engine.episodes import start_hands
from euchre_env.engine.table import ALONE, DISCARD, NONE
from euchre_env.envs.batch import BatchEnv
from euchre_env.errors import EuchreError, whole_number
from euchre_env.experiments.advice.point_count_fit import Fit, fit_system
from euchre_env.experiments.common.positions import ME, Score, position
from euchre_env.experiments.report.csv import csv_text
from euchre_env.rules.definition import Rules, RulesLike
from euchre_env.util.files import claim_folder, write_together
from euchre_env.util.types import Array, Progress

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_HANDS = 250_000
FEWEST_DEALS = 200
FILES = ("chart.csv", "chart.png", "system.toml")
BOWERS = ("no bower", "left", "right", "both bowers")
_AT_ONCE = 4096


@dataclass(frozen=True)
class Chart:
    """From `chart`. Hands and calls are action ids."""

    agent: Agent = field(repr=False)
    up: str
    seat: str
    round: int
    score: tuple[int, ...]
    seed: int
    hands: Array = field(repr=False)  # (n, hand_size)
    calls: Array = field(repr=False)  # (n, 3): the call; then whether alone, and the seat's own discard, or -1
    fit: Fit | None

    @property
    def title(self) -> str:
        seat = "The dealer" if self.seat == "dealer" else f"{self.seat.capitalize()} seat"
        turn = f"{self.up} up" if self.round == 1 else f"{self.up} turned down"
        return f"{seat}, {turn}, at {'-'.join(map(str, self.score))}: the calls of {self.agent.label}"

    def rows(self) -> list[dict[str, Any]]:
        """One record a hand, which `pandas.DataFrame` takes as it is."""
        names = self.agent.action_names
        return [
            {
                "hand": " ".join(names[card] for card in reversed(hand)),
                "call": names[call],
                "alone": alone != NONE and names[alone] == "alone",
                "discard": None if discard == NONE else names[discard],
            }
            for hand, (call, alone, discard) in zip(self.hands.tolist(), self.calls.tolist(), strict=True)
        ]

    @cached_property
    def groups(self) -> list[dict[str, Any]]:
        """The hands grouped by their cards in a suit, with the shares that call it rather than pass."""
        game, names = self.agent.games[0], self.agent.action_names
        turned, (call, alone, _) = names.index(self.up) & 3, self.calls.T
        held, aces = (1 << self.hands).sum(axis=1), sum(1 << names.index("A" + letter) for letter in SUIT_LETTERS)
        second_round = {turned ^ 3: "next", turned ^ 1: "green", turned ^ 2: "green"}
        tallies: defaultdict[tuple[Any, ...], Counter[int]] = defaultdict(Counter)
        for suit, kind in ({turned: SUITS[turned]} if self.round == 1 else second_round).items():
            by_suit, calls_it = held[:, None] & game["suit_cards"][suit], call == game["trump_action"][suit]
            left, right = (held >> names.index("J" + SUIT_LETTERS[each]) & 1 for each in (suit ^ 3, suit))
            sides = np.delete(by_suit, suit, axis=1)
            facts = [
                np.bitwise_count(by_suit[:, suit]),
                left + 2 * right,
                np.bitwise_count(sides & aces).sum(axis=1, dtype=np.int64),
                np.count_nonzero(sides, axis=1),
                calls_it * (1 + (alone == game["alone_action"])),
            ]
            for *key, boldness in np.column_stack(facts)[calls_it | (game["trump_named"][call] == NONE)].tolist():
                tallies[kind, *key][boldness] += 1
        return [
            {
                "suit": kind,
                "trumps": trumps,
                "bowers": BOWERS[bowers],
                "side_aces": side_aces,
                "side_suits": side_suits,
                "hands": tally.total(),
                "call": (tally[1] + tally[2]) / tally.total(),
                "alone": tally[2] / tally.total(),
            }
            for (kind, trumps, bowers, side_aces, side_suits), tally in sorted(tallies.items())
        ]

    def figure(self) -> "Figure":
        from euchre_env.experiments.advice.chart_plot import draw_chart  # matplotlib is slow to import

        return draw_chart(self.title, self.groups)

    def write(self, out: str | os.PathLike[str]) -> None:
        """Every hand as CSV, the picture and the fitted system, into a folder that has none of them."""
        from euchre_env.experiments.report.html import png  # matplotlib is slow to import

        table, picture, system = map(claim_folder(out, FILES).joinpath, FILES)
        write_together(
            {
                table: csv_text(self.rows()).encode(),
                picture: png(self.figure()),
                system: self.fit.system.to_toml().encode() if self.fit else None,
            }
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            **{key: getattr(self, key) for key in ("up", "seat", "round", "groups")},
            "score": list(self.score),
            "hands": self.rows(),
            "system": self.fit and self.fit.to_dict(),
            "agent": self.agent.describe(),
            **provenance(self.agent.rules, self.seed),
        }


def chart(
    up: str = "9h",
    seat: str = "first",
    score: Score | None = None,
    *,
    round: int = 1,
    agent: AgentLike = "champion",
    deals: int = DEFAULT_DEALS,
    out: str | os.PathLike[str] | None = None,
    rules: RulesLike = "standard",
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Chart:
    """What ``agent`` calls with every hand once the seats before have passed, and a point count fitted to it.

    The count is fitted on ``deals`` deals and played against the agent on as many others; 0 leaves it out.
    """
    rules, up = Rules.of(rules), parse_card(up)
    others = _cards_to_hold(rules, up)
    deals = whole_number("deals, unless 0,", deals, FEWEST_DEALS if deals else 0, MAX_UNITS)
    start, seen = position(others[: rules.hand_size], up, seat, score, None, round, rules, seed, name_hand=False)
    player = load(agent, rules, seed, threads)
    if player.sees_all:
        raise EuchreError(f"{player.name} sees all hands, so its own cards do not settle its call")
    if out is not None:
        claim_folder(out, FILES)

    hands = np.array(list(combinations(map(start.action_names.index, others), rules.hand_size)))
    calls, share = np.empty((len(hands), 3), np.int64), 0.5 if deals else 1
    for first in range(0, len(hands), _AT_ONCE):
        rows = slice(first, first + _AT_ONCE)
        calls[rows] = _calls(_holding(start, hands[rows], first), player)
        if progress:
            progress(share * min(rows.stop / len(hands), 1))
    fit = fit_system(player, deals, seed, progress and (lambda done: progress((1 + done) / 2))) if deals else None
    made = Chart(player, up, seat.lower(), round, seen.score, seed, hands, calls, fit)
    if out is not None:
        made.write(out)
    return made


def _cards_to_hold(rules: Rules, up: str) -> list[str]:
    require_countable(rules, "a chart")
    if up == JOKER:
        raise EuchreError("a turned joker is called blind, so it has no chart")
    others = [name for name in card_names(rules.deck, rules.joker) if name != up]
    if (hands := math.comb(len(others), rules.hand_size)) > MAX_HANDS:
        raise EuchreError(f"{rules} has {hands:,} hands, and a chart holds at most {MAX_HANDS:,}")
    return others


def _holding(start: BatchEnv, hands: Array, first: int) -> BatchEnv:
    """The position once for each hand."""
    batch, table, rules = start[np.zeros(len(hands), np.int64)], start.tables[0], start.rules
    order = np.tile(np.arange(rules.cards), (len(hands), 1))
    order[:, table["upcard"]] = 2 * rules.cards
    np.put_along_axis(order, hands, -1, axis=1)
    deck = np.argsort(order, axis=1, kind="stable")[:, :-1]
    batch.tables["deck"][:, : rules.cards] = np.insert(deck, rules.seats * rules.hand_size, table["upcard"], axis=1)
    batch.tables["nonce"] += first + np.arange(len(hands))
    start_hands(batch.games, batch.tables, batch.tables["dealer"].astype(np.int64))
    for passing in table["action"][: table["moves"]]:
        batch.step(np.full(len(batch), passing))
    return batch


def _calls(batch: BatchEnv, agent: Agent) -> Array:
    calls, rows = np.full((len(batch), 3), NONE), np.arange(len(batch))
    calls[:, 0] = agent.act(batch.view())
    batch.step(calls[:, 0])
    while (going_on := np.isin(batch.tables["phase"], (ALONE, DISCARD))).any():
        batch, rows = batch[going_on], rows[going_on]
        chosen, mine = agent.act(batch.view()), batch.tables["player"] == ME
        calls[rows[mine], np.where(batch.tables["phase"] == ALONE, 1, 2)[mine]] = chosen[mine]
        batch.step(chosen)
    return calls

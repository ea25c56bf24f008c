"""Bidding charts: an agent's call with every possible hand, for one seat and upcard."""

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
from euchre_env.agents.evaluation.playout import play_out
from euchre_env.agents.evaluation.provenance import provenance
from euchre_env.agents.rulebased.pointcount import require_countable
from euchre_env.agents.specs import AgentLike, load
from euchre_env.cards import CONTRACTS, JOKER, SUIT_LETTERS, SUITS, card_names, parse_card
from euchre_env.envs.batch import BatchEnv
from euchre_env.envs.replay import make_moves, rewind
from euchre_env.errors import EuchreError, whole_number
from euchre_env.experiments.advice.point_count_fit import Fit, fit_system
from euchre_env.experiments.common.defaults import DEFAULT_AGENT
from euchre_env.experiments.common.positions import ME, Score, position
from euchre_env.experiments.report.csv import csv_text
from euchre_env.rules.definition import Rules, RulesLike
from euchre_env.state.seats import seat_phrase
from euchre_env.state.situation import suit_sets
from euchre_env.util.files import claim_folder, write_together
from euchre_env.util.types import Array, Progress

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_HANDS = 250_000
FEWEST_DEALS = 200
FILES = ("chart.csv", "chart.png", "system.toml")
BOWERS = ("no bower", "left", "right", "both bowers")
_AT_ONCE = 4096
_NO_ACTION = -1


@dataclass(frozen=True)
class Chart:
    """An agent's call with every possible hand in one position, as `chart` returns it.

    Attributes
    ----------
    agent
        The agent whose calls are charted.
    up
        The upcard.
    seat
        The bidder's position, such as ``first`` or ``dealer``.
    round
        The round of bidding, 1 or 2.
    score
        The score, with the bidder's side first.
    seed
        The seed that the chart was made with.
    hands
        The cards of each hand as action ids, with shape ``(n, hand_size)``.
    calls
        Three action ids for each hand, with shape ``(n, 3)``: the call, the choice of whether to go alone, and the
        bidder's own discard. An action that was not taken is -1.
    fit
        The point-count system fitted to the agent, or None if the fit was skipped.
    """

    agent: Agent = field(repr=False)
    up: str
    seat: str
    round: int
    score: tuple[int, ...]
    seed: int
    hands: Array = field(repr=False)
    calls: Array = field(repr=False)
    fit: Fit | None

    @property
    def title(self) -> str:
        """A heading that names the seat, the upcard, the score and the agent."""
        seat = seat_phrase(self.seat).capitalize()
        turn = f"{self.up} up" if self.round == 1 else f"{self.up} turned down"
        return f"{seat}, {turn}, at {'-'.join(map(str, self.score))}: the calls of {self.agent.label}"

    def rows(self) -> list[dict[str, Any]]:
        """List the call for every hand, in a form that `pandas.DataFrame` accepts.

        Returns
        -------
        list of dict
            One record per hand, with the keys ``hand``, ``call``, ``alone`` and ``discard``.
        """
        names = self.agent.action_names
        return [
            {
                "hand": " ".join(names[card] for card in reversed(hand)),
                "call": names[call],
                "alone": alone != _NO_ACTION and names[alone] == "alone",
                "discard": None if discard == _NO_ACTION else names[discard],
            }
            for hand, (call, alone, discard) in zip(self.hands.tolist(), self.calls.tolist(), strict=True)
        ]

    @cached_property
    def groups(self) -> list[dict[str, Any]]:
        """The hands grouped by suit, trumps, bowers, side aces and side suits, with the shares that call and go alone.

        A hand that calls a different suit is left out of a suit's groups. In the second round the suits are ``next``
        and ``green``, and the two green suits are pooled.
        """
        rules, names = self.agent.rules, self.agent.action_names
        turned, (call, alone, _) = names.index(self.up) & 3, self.calls.T
        held, aces = (1 << self.hands).sum(axis=1), sum(1 << names.index("A" + letter) for letter in SUIT_LETTERS)
        no_call = ~np.isin(names, CONTRACTS)[call]
        second_round = {turned ^ 3: "next", turned ^ 1: "green", turned ^ 2: "green"}
        tallies: defaultdict[tuple[Any, ...], Counter[int]] = defaultdict(Counter)
        for suit, kind in ({turned: SUITS[turned]} if self.round == 1 else second_round).items():
            by_suit, calls_it = held[:, None] & suit_sets(rules, SUITS[suit]), call == names.index(SUITS[suit])
            left, right = (held >> names.index("J" + SUIT_LETTERS[each]) & 1 for each in (suit ^ 3, suit))
            sides = np.delete(by_suit, suit, axis=1)
            facts = [
                np.bitwise_count(by_suit[:, suit]),
                left + 2 * right,
                np.bitwise_count(sides & aces).sum(axis=1, dtype=np.int64),
                np.count_nonzero(sides, axis=1),
                calls_it * (1 + (alone == names.index("alone"))),
            ]
            # The choice is 0 to pass, 1 to call with partner, and 2 to go alone.
            for *key, choice in np.column_stack(facts)[calls_it | no_call].tolist():
                tallies[kind, *key][choice] += 1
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
        """Draw the chart's groups as a coloured grid.

        Returns
        -------
        matplotlib.figure.Figure
            The picture that `write` saves as ``chart.png``.
        """
        from euchre_env.experiments.advice.chart_plot import draw_chart  # matplotlib is slow to import

        return draw_chart(self.title, self.groups)

    def write(self, out: str | os.PathLike[str]) -> None:
        """Save ``chart.csv``, ``chart.png`` and, if a system was fitted, ``system.toml``.

        Parameters
        ----------
        out
            The folder to write to. It is created if necessary.

        Raises
        ------
        EuchreError
            If the folder already holds any of those files, or cannot be written.
        """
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
        """Convert the chart to JSON values, as ``euchre chart --json`` prints it.

        Returns
        -------
        dict
            The position, the groups, every hand's call, the fitted system, the agent and the provenance.
        """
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
    agent: AgentLike = DEFAULT_AGENT,
    deals: int = DEFAULT_DEALS,
    out: str | os.PathLike[str] | None = None,
    rules: RulesLike = "standard",
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Chart:
    """Find an agent's call with every hand after the earlier seats have passed, and fit a point count to its bidding.

    Parameters
    ----------
    up
        The upcard.
    seat
        The bidder's position: ``first``, ``second``, ``third`` or ``dealer``.
    score
        The score with the bidder's side first, such as ``"9-6"`` or ``(9, 6)``. By default 0-0.
    round
        The round of bidding: 1, or 2 once the upcard is turned down.
    agent
        The agent whose calls to chart.
    deals
        The number of deals to fit the point count on (at most 20,000 are used), and of other deals on which it then
        plays against the agent. At least 200, or 0 to skip the fit.
    out
        A folder for the files of `Chart.write`.
    rules
        The game, which must have two pairs, an upcard and a single pack.
    seed
        Seeds the deals and the agent.
    threads
        The number of threads; by default one for each core.
    progress
        Called with the fraction of the work that is done.

    Returns
    -------
    Chart
        The calls and the fitted system.

    Raises
    ------
    EuchreError
        If the position is invalid, the upcard is the joker, the game cannot be charted, the agent sees all hands, or
        ``out`` already holds a chart.
    """
    rules, up = Rules.of(rules), parse_card(up)
    others = _cards_to_hold(rules, up)
    deals = whole_number("deals, unless 0,", deals, FEWEST_DEALS if deals else 0, MAX_UNITS)
    start, seen = position(others[: rules.hand_size], up, seat, score, None, round, rules, seed, name_hand=False)
    player = load(agent, rules, seed, threads)
    if player.sees_all:
        raise EuchreError(f"{player.name} sees all hands, so its call does not depend on its own cards alone")
    if out is not None:
        claim_folder(out, FILES)

    hands = np.array(list(combinations(map(start.action_names.index, others), rules.hand_size)))
    calls, share = np.empty((len(hands), 3), np.int64), 0.5 if deals else 1
    for first in range(0, len(hands), _AT_ONCE):
        rows = slice(first, first + _AT_ONCE)
        calls[rows] = _calls(_position_for_each(start, hands[rows], first), player)
        if progress:
            progress(share * min(rows.stop / len(hands), 1))
    fit = fit_system(player, deals, seed, progress and (lambda done: progress((1 + done) / 2))) if deals else None
    made = Chart(player, up, seat.lower(), round, seen.score, seed, hands, calls, fit)
    if out is not None:
        made.write(out)
    return made


def _cards_to_hold(rules: Rules, up: str) -> list[str]:
    """Return every card but the upcard, after checking that this game and upcard can be charted."""
    require_countable(rules, "a chart")
    if up == JOKER:
        raise EuchreError("a joker upcard has no chart: the dealer then names trump before looking at any cards")
    others = [name for name in card_names(rules.deck, rules.joker) if name != up]
    if (hands := math.comb(len(others), rules.hand_size)) > MAX_HANDS:
        raise EuchreError(f"{rules} has {hands:,} hands, and a chart holds at most {MAX_HANDS:,}")
    return others


def _position_for_each(start: BatchEnv, hands: Array, first: int) -> BatchEnv:
    """Return a copy of the position for each of ``hands``, with the bidder holding that hand.

    ``first`` is the first hand's index in the whole chart, so that each hand gets its own random draws.
    """
    rules, upcard, copies = start.rules, start.upcard[0], start[np.zeros(len(hands), np.int64)]
    order = np.tile(np.arange(rules.cards), (len(hands), 1))
    order[:, upcard] = 2 * rules.cards
    np.put_along_axis(order, hands, -1, axis=1)
    deck = np.argsort(order, axis=1, kind="stable")[:, :-1]
    batch = rewind(copies, decks=np.insert(deck, rules.seats * rules.hand_size, upcard, axis=1))
    batch.vary_randomness(first + np.arange(len(hands)))
    make_moves(batch, start.history().actions[0, : start.moves_made[0]])
    return batch


def _calls(batch: BatchEnv, agent: Agent) -> Array:
    """Return the rows of `Chart.calls`: the mover's bid, and the lone call and the discard that follow it."""
    calls, moves_before = np.full((len(batch), 3), _NO_ACTION), batch.moves_made[0]

    def is_settled(tables: BatchEnv) -> Array:
        return np.asarray((tables.moves_made > moves_before) & ~tables.in_phase("alone", "discard"))

    for turn in play_out(batch, agent, until=is_settled):
        column = np.select([turn.view.in_phase("alone"), turn.view.in_phase("discard")], [1, 2], 0)
        mine = turn.view.player == ME
        calls[turn.rows[mine], column[mine]] = turn.actions[mine]
    return calls

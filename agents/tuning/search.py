"""A local search for a better point count among those whose numbers are multiples of a step.

Each move changes some values by one step, and then fits the thresholds to them again. It is kept only if its gain on
the book's deals is clear of their noise, so a number that makes no difference stays as its author wrote it.
"""

from collections.abc import Iterator
from itertools import combinations_with_replacement, pairwise
from typing import Any, NamedTuple

import numpy as np

from euchre_env.agents.rulebased.pointcount import System, Thresholds, score_adjustment
from euchre_env.agents.rulebased.pointcount_terms import CALLS, CARD_TERMS, SEATS, TERMS
from euchre_env.agents.tuning.call_book import CallBook
from euchre_env.agents.tuning.lookup import TO_CALL, TO_GO_ALONE, Lookup, look_up
from euchre_env.rules.definition import Rules
from euchre_env.util.types import Array

_EVIDENCE = 1.0  # the standard errors by which a change must gain
_ROUND_STEPS = (1000, 500, 100, 50, 10, 5, 1, 0.5, 0.25, 0.1, 0.05, 0.01)
_FEWEST_STEPS = 6  # in the value of the best card, with the default step
_MOST_STEPS = (
    8  # no card grows beyond this and the best card's value, since larger numbers are a finer step in disguise
)
_LONGEST_REACH = 256  # steps that a threshold can move at once
_LOWER_RANKS = ("ten", "nine", "eight", "seven")
# The terms for trumps and for side cards, each from the highest card down.
_RANKINGS = (
    [TERMS.index(("trump", rank)) for rank in ("joker", "right", "left", "ace", "king", "queen", *_LOWER_RANKS)],
    [TERMS.index(("side", rank)) for rank in ("ace", "king", "queen", "jack", *_LOWER_RANKS)],
)
_SHAPE = len(CALLS), len(SEATS)
_ORDER_FROM_SECOND = SEATS.index("second")  # a cell


def best_card(system: System) -> float:
    """Return the size of the largest value that the system gives a card."""
    return float(np.abs(system.weights[:CARD_TERMS]).max())


def usual_step(system: System) -> float:
    """Return the largest round step that is fine enough for the system's scale: a half, if the right bower is 4."""
    return next((step for step in _ROUND_STEPS if step * _FEWEST_STEPS <= best_card(system)), 1)


class _Candidate(NamedTuple):
    """A system's values by term and its ``(2, cells)`` thresholds, both in steps, and how it does on the book."""

    values: Array
    thresholds: Array
    lookup: Lookup

    @property
    def total(self) -> int:
        return int(self.lookup.rewards.sum(dtype=np.int64))


class SystemSearch:
    """The search from one system, on one book. A threshold that no decision in the book reads is left as it is."""

    def __init__(self, start: System, book: CallBook, rules: Rules, step: float, threads: int) -> None:
        self._start, self._book, self._rules, self._step, self._threads = start, book, rules, step, threads
        self._has_term = np.asarray(book.terms.any(axis=0))
        self._has_cell = np.bincount(book.calls["cell"], minlength=np.prod(_SHAPE)) > 0
        self._rankings = [[term for term in ranking if self._has_term[term]] for ranking in _RANKINGS]
        call, seat = np.indices(_SHAPE).reshape(2, -1)
        score = np.full(len(call), rules.target if rules.countdown else 0)
        self._adjustments = np.array(
            [score_adjustment(start, to, call, seat, score, score) for to in ("call", "alone")]
        )

    def __iter__(self) -> Iterator[System]:
        """Try changes until none gains, and yield the best system so far after each."""
        if not len(self._book.calls):
            return
        best = self._fitted(*self._rounded_start())
        yield (system := self._system(best))
        moves, turn, failures = self._moves(), 0, 0
        while failures < len(moves):
            values = best.values + moves[turn % len(moves)]
            if self._is_as_orderly(values, best.values):
                if _clearly_beats(tried := self._fitted(values, best.thresholds), best):
                    best, system, failures = tried, self._system(tried), 0
                    yield system
                    continue  # try the same move again
                yield system
            turn, failures = turn + 1, failures + 1

    def _rounded_start(self) -> tuple[Array, Array]:
        """Return the starting values and thresholds, in whole steps. No threshold is further out than it need be."""
        start, values = self._start, np.round(self._start.weights / self._step)
        counts = self._book.counts(values)
        lone = start.alone.table if start.alone else np.full(_SHAPE, np.inf)
        thresholds = np.ceil((np.array([start.call.table, lone]).reshape(2, -1) / self._step).round(6))
        if self._rules.canadian_loner and start.alone:
            thresholds[TO_CALL, _ORDER_FROM_SECOND] = thresholds[:, _ORDER_FROM_SECOND].max()
        return values, thresholds.clip(counts.min(), counts.max() + 1)

    def _moves(self) -> list[Array]:
        """List the changes to the values: a step up or down for a bonus, or for a run of neighbouring cards."""
        runs = [[term] for term in range(CARD_TERMS, len(TERMS)) if self._has_term[term]]
        for ranking in self._rankings:
            runs += [ranking[top : low + 1] for top, low in combinations_with_replacement(range(len(ranking)), 2)]
        return [sign * np.isin(range(len(TERMS)), run) for run in sorted(runs, key=len) for sign in (1, -1)]

    def _is_as_orderly(self, values: Array, before: Array) -> bool:
        """Return whether a move keeps the cards in order, and their values from 0 up to the best card's."""
        gaps = [pair for ranking in self._rankings for pair in pairwise(ranking)]
        in_order = all(values[high] - values[low] >= min(before[high] - before[low], 0) for high, low in gaps)
        cards, most = values[:CARD_TERMS], max(before[:CARD_TERMS].max(), _MOST_STEPS)
        return in_order and bool(((cards >= before[:CARD_TERMS].clip(max=0)) & (cards <= most)).all())

    def _fitted(self, values: Array, thresholds: Array) -> _Candidate:
        """Move the thresholds for as long as that gains."""
        counts = self._book.counts(self._points(values))
        reach = min(round(np.ptp(counts) / self._step) + 3, _LONGEST_REACH)

        def scored(tried: Array) -> _Candidate:
            needed = (self._points(tried) + self._adjustments).round(6)
            return _Candidate(values, tried, look_up(self._book, counts, needed, self._step, reach, self._threads))

        best = scored(thresholds)
        while True:
            shifts, gains = _best_shifts(best.lookup)
            if not shifts.any():
                return best
            # Each gain supposes that the other thresholds stay. If together they lose, move only the best.
            tried = scored(best.thresholds + shifts)
            if tried.total <= best.total:
                tried = scored(best.thresholds + shifts * (np.arange(gains.size) == gains.argmax()).reshape(2, -1))
            if tried.total <= best.total:
                return best
            best = tried

    def _points(self, steps: Array) -> Array:
        return np.asarray((steps * self._step).round(6) + 0.0)

    def _system(self, candidate: _Candidate) -> System:
        start, thresholds = self._start, self._points(candidate.thresholds)
        fields: dict[str, Any] = start.model_dump()
        for (group, key), points in zip(TERMS, self._all_values(candidate.values).tolist(), strict=True):
            fields[group][key] = points
        if self._rules.canadian_loner:  # this seat's order is a loner, so one threshold serves for both
            lone = thresholds[TO_CALL] + self._adjustments[TO_CALL] - self._adjustments[TO_GO_ALONE]
            thresholds[TO_GO_ALONE, _ORDER_FROM_SECOND] = lone[_ORDER_FROM_SECOND]
        fields["call"] = self._with_changes(start.call, thresholds[TO_CALL])
        if self._rules.loners:
            fields["alone"] = self._with_changes(start.alone, thresholds[TO_GO_ALONE])
        return System(**fields)

    def _all_values(self, values: Array) -> Array:
        """Return the points for each term. A card that the pack lacks stays level with its neighbour, if it was."""
        old = self._start.weights
        new = np.where(self._has_term, self._points(values), old)
        for ranking in _RANKINGS:
            for card, neighbour in (ranking[:2], *((low, high) for high, low in pairwise(ranking[1:]))):
                if not self._has_term[card] and old[card] == old[neighbour]:
                    new[card] = new[neighbour]
        return new

    def _with_changes(self, old: Thresholds | None, new: Array) -> Thresholds:
        return Thresholds.of((np.where(self._has_cell, new, old.table.ravel()) if old else new).reshape(_SHAPE))


def _best_shifts(lookup: Lookup) -> tuple[Array, Array]:
    """Return the steps by which each threshold should move, and the gain of that beyond the noise."""
    reach = lookup.gains.shape[-1] // 2
    # A threshold that falls takes in the levels below it, and one that rises gives up those above.
    below, above = np.s_[..., reach - 1 : 0 : -1], np.s_[..., reach:-1]
    gains = np.concatenate([lookup.gains[below].cumsum(axis=-1), -lookup.gains[above].cumsum(axis=-1)], axis=-1)
    squares = np.concatenate([lookup.squares[levels].cumsum(axis=-1) for levels in (below, above)], axis=-1)
    clear = gains - _EVIDENCE * np.sqrt(squares)
    best = clear.max(axis=-1).clip(min=0)
    # Next and green compete for the same hands, so moving both at once would overshoot.
    by_call = best.reshape(2, *_SHAPE)
    next_gains_more = by_call[TO_CALL, 1] >= by_call[TO_CALL, 2]
    by_call[TO_CALL, 1:] *= [next_gains_more, ~next_gains_more]
    distances = np.arange(1, reach)
    return np.concatenate([-distances, distances])[clear.argmax(axis=-1)] * (best > 0), best


def _clearly_beats(tried: _Candidate, best: _Candidate) -> bool:
    differences = (tried.lookup.rewards - best.lookup.rewards).astype(np.int64)
    return bool(differences.sum() > _EVIDENCE * np.sqrt(differences @ differences))

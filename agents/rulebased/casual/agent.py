"""The `casual` agent: the heuristic with people's caution in each seat, wavering bids, and slips in the card play."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from euchre_env.agents.base import Agent
from euchre_env.agents.rulebased.heuristic.bidding import best_trump, call_surplus, choose_call, lone_surplus
from euchre_env.agents.rulebased.heuristic.card_play import choose_card
from euchre_env.agents.rulebased.pointcount_terms import seat_of
from euchre_env.engine.bitsets import bit, has
from euchre_env.engine.game import Game
from euchre_env.engine.jit.decorators import inlined, kernel, rule
from euchre_env.engine.jit.intrinsics import count, lowest
from euchre_env.engine.rng import decision_key, uniform
from euchre_env.engine.table import ALONE, NAME, ORDER, PLAY, Table
from euchre_env.state.view import View
from euchre_env.util.options import Settings
from euchre_env.util.types import Array

# The tricks that it needs for a call beyond what the heuristic does: by round, for the first, second and third seats
# and the dealer. `python -m euchre_env.agents.rulebased.casual.fit` prints these.
FITTED_CAUTION = ((-0.05, 0.24, -0.04, 0.24), (0.13, 0.2, 0.2, 0.2))

Tricks = Annotated[float, Field(ge=-12, le=12)]


class CasualOptions(Settings):
    """The options in the spec of `casual`. Their defaults are assumed, not fitted."""

    caution: Tricks = 0.0  # added to what every call needs
    lone_caution: Tricks = 0.5  # added to what a loner needs
    noise: Annotated[float, Field(ge=0.001, le=12)] = 0.15  # each time this many more tricks multiply a bid's odds by e
    slips: Annotated[float, Field(ge=0, le=1)] = 0.1  # the chance that a card is played at random


@rule
def _weigh_actions(game: Game, table: Table, caution: float, noise: float, slips: float, chances: Array) -> None:
    """Write the probability of each action to ``chances``, which must hold zeros."""
    legal = table.legal
    if count(legal) == 1:
        chances[lowest(legal)] = 1
    elif table.phase == PLAY:
        for card in range(game.faces):
            chances[card] = has(legal, card) * slips / count(legal)
        chances[choose_card(game, table, legal)] += 1 - slips
    elif table.phase == ALONE:
        chances[game.alone_action] = lone_surplus(game, table, table.trump) - caution
        _softmax(chances, legal, noise)
    elif table.phase in (ORDER, NAME):
        _weigh_calls(game, table, caution, noise, chances)
    else:
        chances[choose_call(game, table, legal)] = 1


@inlined
def _weigh_calls(game: Game, table: Table, caution: float, noise: float, chances: Array) -> None:
    """Choose among the trumps by their surplus tricks, and declining, which has a surplus of 0."""
    may_go_under = table.legal & bit(game.under_action)  # like the heuristic, it goes under in place of passing
    options = table.legal & ~bit(game.pass_action) if may_go_under else table.legal
    for action in range(game.actions):
        if has(options & game.trump_actions, action):
            trump, tricks = best_trump(game, table, 1 << action)
            chances[action] = call_surplus(game, table, trump, tricks) - caution
    _softmax(chances, options, noise)


@rule
def _softmax(scores: Array, actions: int, temperature: float) -> None:
    """Turn the scores of a set of actions into their probabilities, in place. One score at least must be finite."""
    best, total = -np.inf, 0.0
    for action in range(len(scores)):
        if has(actions, action):
            best = max(best, scores[action])
    for action in range(len(scores)):
        if has(actions, action):
            scores[action] = np.exp((scores[action] - best) / temperature)
            total += scores[action]
    for action in range(len(scores)):
        if has(actions, action):
            scores[action] /= total


@kernel
def _weigh_rows(games: Array, tables: Array, cautions: Array, noise: float, slips: float, chances: Array) -> None:
    for row in range(len(tables)):
        if tables[row].legal:
            _weigh_actions(games[0], tables[row], cautions[row], noise, slips, chances[row])


@kernel
def _draw(key: int, tables: Array, chances: Array, actions: Array) -> None:
    for row in range(len(tables)):
        left, legal = uniform(decision_key(key, tables[row])), tables[row].legal
        while legal and left > 0:
            if chances[row, lowest(legal)] > 0:
                actions[row] = lowest(legal)
                left -= chances[row, lowest(legal)]
            legal &= legal - 1


class Casual(Agent):
    """An agent that makes trump from each seat as often as people do, and errs now and then in the play.

    Attributes
    ----------
    seat_caution
        The tricks that a call needs beyond the heuristic's margin, by round and seat. It starts as `FITTED_CAUTION`.
    """

    Options = CasualOptions
    options: CasualOptions
    sampled = True
    repeatable = True
    seat_caution: Array = np.array(FITTED_CAUTION)

    def choose(self, view: View) -> Array:
        """Draw each row's action from `probabilities`."""
        actions = np.empty(len(view), np.int64)
        _draw(self.key, view.tables, self._chances(view), actions)
        return actions

    def probabilities(self, view: View, memory: Array | None = None) -> Array:
        """Return the chance that it takes each action, with shape ``(n, actions)``."""
        self._check(view, memory)
        return self._chances(view).astype(np.float32)

    def describe(self) -> dict[str, Any]:
        """Return the usual description, plus the fitted numbers."""
        return super().describe() | {"seat_caution": self.seat_caution.tolist()}

    def _chances(self, view: View) -> Array:
        options, calling = self.options, view.in_phase("order", "name")
        cautions = np.where(calling, options.caution, options.lone_caution)
        if self.rules.bidding == "upcard" and calling.any():
            cautions += calling * self.seat_caution[view.in_phase("name").astype(np.int64), seat_of(view)]
        chances = np.zeros((len(view), len(self.action_names)))
        _weigh_rows(self.games, view.concealed().tables, cautions, options.noise, options.slips, chances)
        return chances

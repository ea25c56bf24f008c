"""`TabularAgent`: a strategy that is stored for every information set of a `GameTree`, as an agent."""

from collections.abc import Callable
from typing import Any

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.game_tree.building import legal_actions
from euchre_env.agents.game_tree.records import DEALER, NON_DEALER, Seating, Subgame
from euchre_env.agents.game_tree.sequence_form import share, total_weight
from euchre_env.agents.game_tree.tree import tree_of
from euchre_env.engine.bitsets import add_cards, has, remove_card
from euchre_env.engine.encode.relative_suits import relabel_actions, relabel_suits, true_action
from euchre_env.engine.game import Game, game_of
from euchre_env.engine.jit.decorators import inlined, kernel, rule
from euchre_env.engine.jit.intrinsics import count, lowest
from euchre_env.engine.rng import decision_key, uniform
from euchre_env.engine.table import HIDDEN, NONE, Table
from euchre_env.errors import EuchreError
from euchre_env.rules.definition import Rules
from euchre_env.state.view import View
from euchre_env.util.options import Settings
from euchre_env.util.types import Array

# Given a subgame's number and a seating, it returns the weights of that role's sequences: see sequence_form.py.
Strategy = Callable[[int, Seating], Array]


class TabularOptions(Settings):
    """The options in the spec of an equilibrium."""

    sample: bool = True  # draw from the strategy; false takes its most likely action, which is more exploitable
    transfer: bool = False  # allow house rules other than those that were solved


class TabularAgent(Agent):
    """An agent that looks up each decision in the tree of the rules that it was made for."""

    Options = TabularOptions
    options: TabularOptions
    repeatable = True

    def __init__(
        self, strategy: Strategy, details: dict[str, Any], name: str, rules: Rules, seed: int, options: Any = None
    ) -> None:
        super().__init__(name, rules, seed, 1, options)
        self.strategy, self.details, self.sampled = strategy, details, self.options.sample
        self.tree_rules = rules  # which `under` does not change

    def choose(self, view: View) -> Array:
        """Draw each row's action from `probabilities`."""
        actions = np.empty(len(view), np.int64)
        _draw(self.key, view.tables, self.probabilities(view), actions)
        return actions

    def probabilities(self, view: View, memory: Array | None = None) -> Array:
        """Return the stored probabilities, or without ``sample`` a probability of 1 for the most likely action."""
        self._check(view, memory)
        chances, tree = np.zeros((len(view), len(self.action_names)), np.float32), tree_of(self.tree_rules)
        # An upcard's id is 4 * its subgame's number + its frame. The joker fits this, and so does 0 for no upcard.
        cases = 4 * np.maximum(view.upcard, 0) + 2 * view.dealer + (view.player == view.dealer)
        cases[view.choices == 0] = NONE
        for case in np.flatnonzero(np.bincount(cases[cases != NONE])):
            number, frame, dealer, role = map(int, np.unravel_index(case, (len(tree.upcards), 4, 2, 2)))
            seating, rows = Seating(role, dealer, frame), np.flatnonzero(cases == case)
            lookup = (game_of(tree.rules), tree.subgame(number), seating, self.strategy(number, seating))
            if not _look_up(*lookup, view.tables, rows, chances):
                raise EuchreError(f"{self.name} has a strategy for {tree.rules}, where this position cannot arise")
        if self.sampled:
            return chances
        likeliest: Array = np.eye(len(self.action_names), dtype=np.float32)[chances.argmax(axis=1)]
        return np.asarray(likeliest * view.action_mask)

    def describe(self) -> dict[str, Any]:
        """Add where the strategy came from to the description."""
        return super().describe() | self.details


@kernel
def _draw(key: int, tables: Array, chances: Array, actions: Array) -> None:
    for row in range(len(tables)):
        left = uniform(decision_key(key, tables[row]))
        for action in range(chances.shape[1]):
            if chances[row, action] > 0 and left > 0:
                actions[row] = action
                left -= chances[row, action]


@kernel
def _look_up(
    games: Array, subgame: Subgame, seating: Seating, weights: Array, tables: Array, rows: Array, chances: Array
) -> bool:
    """Fill in these rows of ``chances``. Return whether all their positions are in the tree."""
    game = games[0]
    for row in rows:
        table = tables[row]
        actions = relabel_actions(game, legal_actions(game, table), seating.frame)  # as the subgame names them
        if count(actions) > 1:
            number = _find_infoset(game, subgame, table, seating.frame)
            if number == NONE or subgame.infosets[seating.role][number].actions != count(actions):
                return False
            infoset = subgame.infosets[seating.role][number]
            total = total_weight(infoset, weights)
            for sequence in range(infoset.first, infoset.first + infoset.actions):
                action = true_action(game, lowest(actions), seating.frame)
                chances[row, action] = share(infoset, weights[sequence], total)
                actions &= actions - 1
        _keep_to(table.legal, chances[row])
    return True


@inlined
def _keep_to(allowed: int, chances: Array) -> None:
    """Scale the chances of the allowed actions to add up to 1. A restricted view allows fewer than the rules do."""
    total = 0.0
    for action in range(len(chances)):
        total += chances[action] * has(allowed, action)
    for action in range(len(chances)):
        chances[action] = (chances[action] / total if total > 0 else 1 / count(allowed)) * has(allowed, action)


@rule
def _find_node(game: Game, nodes: Array, table: Table, frame: int) -> int:
    """The number of the node with a table's public history, or NONE."""
    node = 0
    for move in range(table.moves):
        is_discard = table.discard != NONE and move == table.discard_move
        action = HIDDEN if is_discard else true_action(game, table.action[move], frame)
        child = node + 1
        while child < nodes[node].after and nodes[child].history[move] != action:
            child = nodes[child].after
        if child == nodes[node].after:
            return NONE
        node = child
    return node


@rule
def _cards_dealt(game: Game, table: Table) -> int:
    """The cards that the player to move was dealt, and has seen."""
    cards = table.hand[table.player]
    for move in range(table.moves):
        if table.mover[move] == table.player and table.action[move] < game.faces:
            cards = add_cards(game, cards, 1 << table.action[move])
    return remove_card(game, cards, table.upcard) if table.picked_up and table.player == table.dealer else cards


@rule
def _find_infoset(game: Game, subgame: Subgame, table: Table, frame: int) -> int:
    """The number of the information set of the player to move, or NONE."""
    number, role = _find_node(game, subgame.nodes, table, frame), DEALER if table.player == table.dealer else NON_DEALER
    if number == NONE or subgame.nodes[number].mover != role:
        return NONE
    packet = relabel_suits(table.packet[table.player], frame, game.suited)
    dealt = relabel_suits(_cards_dealt(game, table), frame, game.suited)
    discard = true_action(game, table.discard, frame) if role == DEALER and table.discard != NONE else NONE
    # A binary search. With cards still unseen, ``dealt`` is part of the holding that was stored, and sorts before it.
    infosets, low, high = subgame.infosets[role], subgame.nodes[number].start, subgame.nodes[number].stop
    while low < high:
        middle = (low + high) // 2
        holding = subgame.holdings[infosets[middle].holding]
        if (holding.packet, holding.dealt, infosets[middle].discard) < (packet, dealt, discard):
            low = middle + 1
        else:
            high = middle
    if low == subgame.nodes[number].stop or dealt & ~subgame.holdings[infosets[low].holding].dealt:
        return NONE
    return int(low)

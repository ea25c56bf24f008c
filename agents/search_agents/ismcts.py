"""`ismcts`: single-observer information-set Monte Carlo tree search.

A node is an information set of the searching seat, identified by a hash of everything that the seat has seen since the
root. The tree is stored as a hash table of edges, keyed by node and action.
"""

import math
from typing import Annotated

import numpy as np
from pydantic import Field

from euchre_env.agents.base import Agent
from euchre_env.agents.search.world_sampler import Sampler, draw_world, prepare_worlds
from euchre_env.agents.search.worlds import no_world
from euchre_env.engine.game import Game, Real
from euchre_env.engine.jit.decorators import Word, inlined, kernel, record_dtype, rule
from euchre_env.engine.jit.intrinsics import lowest
from euchre_env.engine.moves import make_move, play_out, random_action
from euchre_env.engine.rng import decision_key, derive
from euchre_env.engine.scoring import hand_reward
from euchre_env.engine.table import DISCARD, GIVE, HIDDEN, MAX_MOVES, NONE, OVER, Table
from euchre_env.state.view import View
from euchre_env.util.options import Settings
from euchre_env.util.threads import run_rows
from euchre_env.util.types import Array

MAX_ITERATIONS = 100_000
_ITERATIONS_PER_CHUNK = 100_000  # for each thread; Python notices Ctrl-C only between chunks
_ITERATIONS_PER_THREAD = 500  # the fewest that are worth waking a thread for
_ROOT = 0
_WORLD_DRAW = MAX_MOVES  # the index of an iteration's random word for its world; the earlier ones are for moves

Count = Annotated[int, np.int32]


class Edge:
    """The statistics of one action at one node: an entry of the hash table."""

    name: Word  # the hash of the node and the action
    total: Real  # the sum of the rewards of the seat that took the action
    visits: Count  # 0 in an unused entry
    available: Count  # the availability count: the visits to the node in which the action was legal


class TreeWalk:
    """The working memory for searching one decision."""

    world: Table
    depth: Word  # the length of `path`
    path: Annotated[list[int], np.int32, MAX_MOVES]  # the edges taken in this iteration
    movers: Annotated[list[int], np.int8, MAX_MOVES]  # the seat that took each of them
    sampler: Sampler


EDGE, TREE_WALK = record_dtype(Edge), record_dtype(TreeWalk)


@inlined
def _find_edge(edges: Array, node: int, action: int) -> int:
    """Return the index of an edge, or of the unused entry where it belongs. The table's size is a power of two."""
    name = derive(node, action)
    index = name & (len(edges) - 1)
    while edges[index].visits and edges[index].name != name:
        index = (index + 1) & (len(edges) - 1)
    edges[index].name = name
    return index


@inlined
def _select(edges: Array, node: int, legal: int, exploration: float, word: int) -> int:
    """Return a random untried action if there is one, or else the action with the highest upper confidence bound."""
    best, best_bound, untried = NONE, -math.inf, 0
    while legal:
        action = lowest(legal)
        legal &= legal - 1
        edge = edges[_find_edge(edges, node, action)]
        if edge.visits == 0:
            untried |= 1 << action
            continue
        edge.available += 1
        bound = edge.total / edge.visits + exploration * math.sqrt(math.log(edge.available) / edge.visits)
        if bound > best_bound:
            best, best_bound = action, bound
    return random_action(untried, word) if untried else best


@inlined
def _descend(game: Game, search: TreeWalk, edges: Array, seat: int, exploration: float, key: int) -> None:
    """Do the selection and expansion steps: play the world down the tree, until a new edge or the end of the hand."""
    world, node, in_tree = search.world, _ROOT, True
    search.depth = 0
    while in_tree and world.phase != OVER:
        action = lowest(world.legal)
        if world.legal != 1 << action:
            action = _select(edges, node, world.legal, exploration, derive(key, world.moves))
            search.path[search.depth] = index = _find_edge(edges, node, action)
            search.movers[search.depth] = world.player
            search.depth += 1
            if edges[index].visits == 0:
                edges[index].total, edges[index].available, in_tree = 0.0, 1, False
        # Another seat's face-down choices each have an edge, but all lead to one node.
        face_down = world.phase == DISCARD or (world.phase == GIVE and not game.show_cards)
        seen = HIDDEN if face_down and world.player != seat else action
        make_move(game, world, action)
        # A move may also show the seat new cards: a second packet, the stock, a card that was covered.
        node = derive(derive(node, seen), world.hand[seat] | world.face_up)


@inlined
def _back_up(game: Game, search: TreeWalk, edges: Array) -> None:
    """Add the finished hand's rewards to the edges on the path."""
    for step in range(search.depth):
        edge = edges[search.path[step]]
        edge.visits += 1
        edge.total += hand_reward(game, search.world, search.movers[step])


@inlined
def _most_visited(edges: Array, legal: int) -> int:
    """Return the root's most visited action. Ties go to the higher total reward."""
    best, best_record = NONE, (0, 0.0)
    while legal:
        edge = edges[_find_edge(edges, _ROOT, lowest(legal))]
        if edge.visits and (edge.visits, edge.total) > best_record:
            best, best_record = lowest(legal), (edge.visits, edge.total)
        legal &= legal - 1
    return best


@rule
def _decide(
    game: Game, view: Table, search: TreeWalk, edges: Array, iterations: int, exploration: float, key: int
) -> int:
    """Search one position, and return the mover's action, or NONE if no world is consistent with the view."""
    if not prepare_worlds(game, view, view.player, search.sampler):
        return NONE
    for index in range(len(edges)):
        edges[index].visits = 0
    for iteration in range(iterations):
        iteration_key = derive(key, iteration)
        if not draw_world(game, view, search.sampler, derive(iteration_key, _WORLD_DRAW), search.world):
            return NONE
        _descend(game, search, edges, view.player, exploration, iteration_key)
        play_out(game, search.world, iteration_key)
        _back_up(game, search, edges)
    return _most_visited(edges, view.legal)


@kernel
def _decide_rows(
    games: Array,
    key: int,
    iterations: int,
    exploration: float,
    searches: Array,
    edges: Array,
    views: Array,
    actions: Array,
) -> None:
    for row in range(len(views)):
        view = views[row]
        actions[row] = _decide(games[0], view, searches[0], edges, iterations, exploration, decision_key(key, view))


class IsmctsOptions(Settings):
    """The options of `ismcts`: the iterations for each decision, and the exploration constant of UCB."""

    iterations: int = Field(2000, ge=1, le=MAX_ITERATIONS)
    exploration: float = Field(0.7, ge=0, le=100)  # in units of the range of a side's points for a hand


class Ismcts(Agent):
    """Searches one tree of its own information sets, sampling a new uniform world for each iteration."""

    Options = IsmctsOptions
    options: IsmctsOptions
    sampled = True
    is_slow = True

    def choose(self, view: View) -> Array:
        """Search each row that has more than one legal action."""
        tables, iterations = view.concealed().tables, self.options.iterations
        legal = tables["legal"]
        # Where only one action is legal, this is the index of its bit. The other rows are overwritten below.
        actions: Array = np.bitwise_count(np.maximum(legal - 1, 0)).astype(np.int64)
        open_rows = np.flatnonzero(np.bitwise_count(legal) > 1)
        chunk, grain = self.threads * (_ITERATIONS_PER_CHUNK // iterations), -(-_ITERATIONS_PER_THREAD // iterations)
        for first in range(0, len(open_rows), chunk):
            rows = open_rows[first : first + chunk]
            chosen = np.empty(len(rows), np.int64)
            run_rows(self._decide_on_thread, (), (tables.take(rows), chosen), self.threads, grain)
            if (chosen == NONE).any():
                raise no_world()
            actions[rows] = chosen
        return actions

    def _decide_on_thread(self, views: Array, actions: Array) -> None:
        game, iterations = self.games[0], self.options.iterations
        exploration = self.options.exploration * float(game["most_points"] - game["fewest_points"])
        # An iteration adds at most one edge, so the table is never more than half full.
        searches, edges = np.empty(1, TREE_WALK), np.empty(2 << iterations.bit_length(), EDGE)
        _decide_rows(self.games, self.key, iterations, exploration, searches, edges, views, actions)

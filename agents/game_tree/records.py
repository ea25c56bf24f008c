"""The records in which the tree of one upcard is stored.

The tree is a *public tree*: a node is a history of the moves that both players see. It is built with the non-dealer in
seat 0 and the dealer in seat 1, and this package calls those two numbers *roles*.

A *holding* is the cards that one player is dealt. A *sequence* is the list of a player's own unforced actions so far,
named by the last of them: an action at an information set. Each role numbers its sequences from 0, the empty one.
"""

import hashlib
from typing import Annotated, NamedTuple

import numpy as np

from euchre_env.engine.jit.decorators import Short, Small, Word, record_dtype
from euchre_env.engine.table import MAX_TRICKS
from euchre_env.util.types import Array

NON_DEALER, DEALER = ROLES = (0, 1)
EMPTY_SEQUENCE = 0
MAX_DEPTH = 24  # moves in a history; far more than any game that fits in memory has

Index = Annotated[int, np.int32]
IndexByRole = Annotated[list[int], np.int32, 2]


class Holding:
    """The cards dealt to one player. Holdings are sorted by ``packet``, then by ``dealt``."""

    packet: Word  # the cards seen before a forced call, or none
    dealt: Word
    cards: Annotated[list[int], np.int8, MAX_TRICKS]  # in the order of dealing


class PublicNode:
    """A public history after which someone is to move. Nodes are in preorder, so a node's first child follows it."""

    after: Index  # the first node that is not below this one
    start: Index  # the first of the mover's information sets here; they are sorted by holding, then by discard
    stop: Index
    mover: Small
    moves: Small
    history: Annotated[list[int], np.int8, MAX_DEPTH]  # the actions that lead here, with HIDDEN for the discard


class Infoset:
    """An information set with a choice of actions. Its parent's information set always comes before it."""

    parent: Index  # the sequence that leads here
    first: Index  # the sequence of its lowest action; those of the others follow in order
    holding: Short
    discard: Small
    actions: Small  # how many are legal


class Terminal:
    """A public history after which nobody has a choice: the last trick is to come, or the hand was thrown in."""

    stop: IndexByRole  # the end of each role's leaves here, which start where those of the terminal before it end
    payoff: Index  # an index into `Subgame.payoffs`


class Leaf:
    """One way in which a player can arrive at a terminal."""

    sequence: Index
    holding: Short
    card: Small  # the last card in the hand


HOLDING, NODE, INFOSET, TERMINAL, LEAF = map(record_dtype, (Holding, PublicNode, Infoset, Terminal, Leaf))


class Subgame(NamedTuple):
    """The game that follows one upcard, or the whole game if it has no upcard. Pairs are indexed by role."""

    upcard: int
    holdings: Array
    ways: Array  # by two holdings: the number of deals that give one to each player, which is 0 if they share a card
    deals: int  # the sum of `ways`
    nodes: Array
    terminals: Array
    payoffs: Array  # by `Terminal.payoff`, role, the opponent's last card and one's own: the role's reward
    infosets: tuple[Array, Array]
    leaves: tuple[Array, Array]
    sequences: tuple[int, int]  # how many there are

    def fingerprint(self) -> str:
        """Return a hash that changes if the information sets do, or the order in which their sequences are numbered."""
        columns = [self.holdings["dealt"], self.nodes["start"]]
        columns += [each[field] for each in self.infosets for field in ("parent", "holding", "discard", "actions")]
        digest = hashlib.sha256()
        for column in columns:
            digest.update(column.astype("<i8").data)
        return digest.hexdigest()[:16]


class Seating(NamedTuple):
    """Where a player sits in a subgame, and how that subgame is shown to it."""

    role: int
    dealer: int  # the dealer's seat
    frame: int  # see `GameTree`

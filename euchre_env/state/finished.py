"""`Finished`: hands that have ended, with nothing hidden."""

import numpy as np

from euchre_env.engine.game import game_of
from euchre_env.engine.scoring import mark_euchres
from euchre_env.engine.table import NONE, UNDECIDED, take
from euchre_env.layout import layout_of
from euchre_env.rules.definition import Rules
from euchre_env.state.deal import Deal
from euchre_env.state.situation import Move, called_score, split_moves
from euchre_env.util.types import Array


class Finished:
    """From `BatchEnv.finished`. Each property has a row for each hand; -1 stands for none."""

    def __init__(self, rules: Rules, tables: Array) -> None:
        self.rules = rules
        self.tables = tables

    def __len__(self) -> int:
        return len(self.tables)

    def __getitem__(self, rows: object) -> "Finished":
        return Finished(self.rules, take(self.tables, rows))

    @property
    def cards(self) -> Array:
        """``(n, seats, hand_size)`` card ids, as dealt."""
        seats, size = self.rules.seats, self.rules.hand_size
        return self._field("deck")[:, : seats * size].reshape(-1, seats, size)

    @property
    def upcard(self) -> Array:
        return self._field("upcard")

    @property
    def dealer(self) -> Array:
        return self._field("dealer")

    @property
    def maker(self) -> Array:
        return self._field("maker")

    @property
    def makers(self) -> Array:
        """``(n, seats)``: whether each seat was on the maker's side."""
        return self._members("makers", self.rules.seats)

    @property
    def trump(self) -> Array:
        """An index into `cards.CONTRACTS`."""
        return np.where(self.tables["trump"] == UNDECIDED, NONE, self._field("trump"))

    @property
    def picked_up(self) -> Array:
        """Whether the dealer took the upcard."""
        return np.array(self.tables["picked_up"])

    @property
    def alone(self) -> Array:
        return np.array(self.tables["alone"])

    @property
    def tricks(self) -> Array:
        """``(n, seats)``."""
        return self._field("tricks")[:, : self.rules.seats]

    @property
    def points(self) -> Array:
        """``(n, sides)``: progress towards winning, so positive is good in the countdown games too."""
        return self._field("points")[:, : self.rules.sides]

    @property
    def euchred(self) -> Array:
        """Whether the makers failed."""
        euchred = np.empty(len(self), np.bool_)
        mark_euchres(game_of(self.rules), self.tables, euchred)
        return euchred

    @property
    def score(self) -> Array:
        """``(n, sides)``, before the hand, as the players call it."""
        return called_score(self.rules, self.tables["score"])

    @property
    def winners(self) -> Array:
        """``(n, sides)``: the sides that won the match with this hand; all of them in a draw."""
        return self._members("winners", self.rules.sides)

    @property
    def bids(self) -> list[tuple[Move, ...]]:
        """Every move but the cards played, the discard included."""
        return [split_moves(self.rules, table)[0] for table in self.tables]

    @property
    def plays(self) -> list[tuple[tuple[Move, ...], ...]]:
        """The cards played, by trick."""
        return [split_moves(self.rules, table)[1] for table in self.tables]

    @property
    def labels(self) -> dict[str, Array]:
        """The Columbus book's names for outcomes, each with whether each hand earned it."""
        from euchre_env.outcomes import outcome_labels  # it imports this module

        return outcome_labels(self)

    def deal(self, row: int = 0) -> Deal:
        """One hand's starting position, to play again."""
        names, hand = layout_of(self.rules).action_names, self[row]
        return Deal(
            dealer=hand.dealer[0],
            hands=[[names[card] for card in cards] for cards in hand.cards[0]],
            upcard=None if hand.upcard[0] == NONE else names[hand.upcard[0]],
            score=hand.score[0],
        )

    def _field(self, name: str) -> Array:
        return self.tables[name].astype(np.int64)

    def _members(self, name: str, size: int) -> Array:
        return (self._field(name)[:, None] >> np.arange(size) & 1).astype(np.bool_)

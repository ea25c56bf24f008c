"""`Finished`: hands that have ended, with nothing hidden."""

from collections.abc import Sequence

import numpy as np

from euchre_env.engine.game import game_of
from euchre_env.engine.jit.decorators import kernel
from euchre_env.engine.scoring import mark_euchres
from euchre_env.engine.table import NONE, take
from euchre_env.errors import whole_number
from euchre_env.layout import layout_of
from euchre_env.state.deal import Deal
from euchre_env.state.labels import label_hands
from euchre_env.state.situation import Move, split_moves
from euchre_env.state.tables import Tables, common_rules, join_records
from euchre_env.state.view import View, view_of
from euchre_env.tactics import winning_play
from euchre_env.util.types import Array


@kernel
def _find_winning_cards(games: Array, tables: Array, cards: Array) -> None:
    for row in range(len(tables)):
        for trick in range(tables[row].trick):
            cards[row, trick] = winning_play(games[0], tables[row], trick, NONE)[1]


class Finished(Tables):
    """Hands that have ended, with every card visible. `BatchEnv.finished` returns this.

    It also has every property of `Tables`. Each property has a row for each hand, in which -1 stands for no seat, card
    or trump. ``finished[rows]`` copies some of the hands.
    """

    def __getitem__(self, rows: object) -> "Finished":
        return Finished(self.rules, take(self.tables, rows))

    @property
    def cards(self) -> Array:
        """``(n, seats, hand_size)`` card ids, as dealt."""
        seats, size = self.rules.seats, self.rules.hand_size
        return self._field("deck")[:, : seats * size].reshape(-1, seats, size)

    @property
    def euchred(self) -> Array:
        """Whether the makers failed."""
        euchred = np.empty(len(self), np.bool_)
        mark_euchres(game_of(self.rules), self.tables, euchred)
        return euchred

    @property
    def marched(self) -> Array:
        """Whether the makers took every trick."""
        return np.asarray((self.tricks * self.makers).sum(axis=1) == self.rules.hand_size)

    @property
    def winning_cards(self) -> Array:
        """``(n, hand_size)``: the id of the card that won each trick."""
        cards = np.full((len(self), self.rules.hand_size), NONE, np.int64)
        _find_winning_cards(game_of(self.rules), self.tables, cards)
        return cards

    @property
    def bids(self) -> list[tuple[Move, ...]]:
        """For each hand, every move other than playing a card to a trick. That includes the discard."""
        return [split_moves(self.rules, table)[0] for table in self.tables]

    @property
    def plays(self) -> list[tuple[tuple[Move, ...], ...]]:
        """For each hand, the cards played, grouped by trick."""
        return [split_moves(self.rules, table)[1] for table in self.tables]

    @property
    def labels(self) -> dict[str, Array]:
        """For each outcome that the Columbus book names, such as ``"march"``, whether each hand had it."""
        return label_hands(self, self.cards, self.euchred)

    @staticmethod
    def concatenate(parts: Sequence["Finished"]) -> "Finished":
        """Join several sets of hands into one.

        Parameters
        ----------
        parts
            At least one `Finished`, all under the same rules.

        Returns
        -------
        Finished
            Their rows, in order.

        Raises
        ------
        EuchreError
            If there are no parts, or their rules differ.
        """
        return Finished(common_rules(parts), join_records([part.tables for part in parts]))

    def view(self, seat: int) -> View:
        """Show the finished hands as one seat saw them.

        Parameters
        ----------
        seat
            The observer.

        Returns
        -------
        View
            The hands, with everything that the seat never saw erased.

        Raises
        ------
        EuchreError
            If the game has no such seat.
        """
        seat = whole_number("seat", seat, 0, self.rules.seats - 1)
        return view_of(self.rules, self.tables, np.full(len(self), seat))

    def deal(self, row: int = 0) -> Deal:
        """Return one hand's starting position, so that it can be played again.

        Parameters
        ----------
        row
            The index of the hand.

        Returns
        -------
        Deal
            The dealer, the cards and the score, for `BatchEnv.reset`.
        """
        names, hand = layout_of(self.rules).action_names, self[row]
        return Deal(
            dealer=hand.dealer[0],
            hands=[[names[card] for card in cards] for cards in hand.cards[0]],
            upcard=None if hand.upcard[0] == NONE else names[hand.upcard[0]],
            score=hand.score[0],
        )

"""`SetDeals`: deals chosen by the caller, to replace the random ones at the start of an episode."""

from collections.abc import Sequence

import numpy as np

from euchre_env.engine.episodes import start_hands
from euchre_env.engine.game import game_of
from euchre_env.errors import EuchreError
from euchre_env.rules.definition import Rules
from euchre_env.state.deal import Deal
from euchre_env.util.types import Array


class SetDeals:
    """One `Deal` for each of ``size`` tables, validated against the rules and converted to arrays."""

    def __init__(self, rules: Rules, deals: Sequence[Deal], size: int) -> None:
        if not isinstance(deals, Sequence) or len(deals) != size or not all(isinstance(d, Deal) for d in deals):
            raise EuchreError(f"deals must be a list with one Deal for each of the {size} tables")
        deals = list(deals)  # keeps every Deal alive, so that no two can have the same id()
        places: dict[int, int] = {}  # a Deal that is given many times is checked once
        decks: list[list[int]] = []
        scores = []
        for row, deal in enumerate(deals):
            if places.setdefault(id(deal), len(places)) == len(decks):
                try:
                    decks.append(deal.deck(rules))
                    scores.append(deal.progress(rules))
                except EuchreError as error:
                    raise EuchreError(f"the deal for table {row}: {error}") from None
        chosen = [places[id(deal)] for deal in deals]
        self._rules = rules
        self._dealers = np.array([deal.dealer for deal in deals], np.int64)
        self._decks, self._scores = np.array(decks)[chosen], np.array(scores)[chosen]

    def lay_out(self, tables: Array, rows: Array | slice = slice(None)) -> None:
        """Restart the first hand at ``tables`` with the chosen deals. ``rows`` are their indices in the batch."""
        if len(tables):
            tables["deck"][:, : self._rules.cards] = self._decks[rows]
            tables["score"][:, : self._rules.sides] = self._scores[rows]
            start_hands(game_of(self._rules), tables, self._dealers[rows])

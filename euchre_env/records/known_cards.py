"""Working out who held which cards in a recorded deal.

A record may show only some of the cards, but the engine needs whole hands. The rest are filled with stand-ins: unseen
cards, assigned so that every recorded move stays legal.
"""

import numpy as np
import scipy

from euchre_env.cards import card_names
from euchre_env.engine.game import game_of
from euchre_env.errors import EuchreError
from euchre_env.records.parsed_deal import SEATS, ParsedDeal
from euchre_env.records.turn_order import RecordedMove, Trace
from euchre_env.rules.definition import Rules

# The assignment's cost for taking a card from its known holder. Giving a seat a suit that it is void in costs 1.
_CONTRADICTION_COST = 100


class Holdings:
    """The cards known to have been dealt to each seat: those listed, played or discarded."""

    def __init__(self, script: ParsedDeal, traced: Trace, rules: Rules) -> None:
        self.script, self.traced, self.rules = script, traced, rules
        self.picked_up = bool(traced.table["picked_up"])
        self.discard = script.discard if self.picked_up else None
        self.holder: dict[str, int] = {}
        self.faults: dict[RecordedMove, str] = {}  # the cards played that their player cannot have held, and why

        for seat, hand in enumerate(script.listed):
            for card in hand:
                if problem := "is listed twice" if card in self.holder else self._give(seat, card):
                    raise EuchreError(f"playerCards, seat {seat}: {card} {problem}")
        if self.discard and (problem := self._give(script.dealer, self.discard)):
            raise EuchreError(f"the discard, seat {script.dealer}: {self.discard} {problem}")
        for turn in traced.turns:
            if turn.trick and turn.action:
                problem = "was discarded" if turn.action == self.discard else self._give(turn.seat, turn.action)
                if problem:
                    self.faults[turn] = problem

        kept, six = traced.played_by(script.dealer), [*self.dealt(script.dealer), script.upcard]
        self.kept_is_known = len(kept) == rules.hand_size
        if self.picked_up and not self.discard and self.kept_is_known and len(left := set(six) - set(kept)) == 1:
            self.discard = left.pop()

    def dealt(self, seat: int) -> tuple[str, ...]:
        """Return the cards known to have been dealt to a seat."""
        return tuple(card for card, holder in self.holder.items() if holder == seat)

    def is_known(self, seat: int, has_discarded: bool) -> bool:
        """Return whether the record shows every card that a seat holds, before or after its discard."""
        as_dealt = len(self.dealt(seat)) == self.rules.hand_size
        return self.kept_is_known or (as_dealt and self.discard is not None) if has_discarded else as_dealt

    def complete(self) -> tuple[list[list[str]], str | None]:
        """Return whole hands and a discard that agree with the record as far as possible, by a min-cost assignment."""
        script, rules, table = self.script, self.rules, self.traced.table
        pack, game = card_names(rules.deck, rules.joker), game_of(rules)[0]
        hands = [[card for card in self.dealt(seat) if card in self.traced.played_by(seat)] for seat in range(SEATS)]
        free = [card for card in pack if card != script.upcard and not any(card in hand for hand in hands)]
        slots = [seat for seat, hand in enumerate(hands) for _ in range(rules.hand_size - len(hand))]
        seats = np.array(slots + [SEATS] * rules.stock)

        ids, holders = np.array([pack.index(card) for card in free]), np.array([self.holder.get(c, -1) for c in free])
        misplaced = _CONTRADICTION_COST * ((holders >= 0) & (holders != seats[:, None]))
        costs = misplaced + (int(table["voids"]) >> 4 * seats[:, None] + game["suit_of"][table["trump"], ids] & 1)
        discards = any(turn.phase == "discard" for turn in self.traced.turns) and self.discard != script.upcard
        spare = slots.index(script.dealer) if script.dealer in slots else None
        if spare is not None and discards:  # this slot is the discard, so the dealer's voids do not apply to it
            wrong = np.array([self.discard not in (None, card) for card in free])
            costs[spare] = misplaced[spare] + _CONTRADICTION_COST * wrong
        if spare is not None and self._dealer_lacks_the_trump_he_needed():
            costs[spare] += 2 * np.array([card[1] != script.upcard[1] for card in free])

        chosen = [free[column] for column in scipy.optimize.linear_sum_assignment(costs)[1]]
        for seat, card in zip(slots, chosen, strict=False):
            hands[seat].append(card)
        return hands, self.discard or (chosen[spare] if spare is not None and discards else None)

    def _dealer_lacks_the_trump_he_needed(self) -> bool:
        dealer, suit = self.script.dealer, self.script.upcard[1]
        needed = self.rules.dealer_needs_trump and self.picked_up and self.traced.table["maker"] == dealer
        return bool(needed) and all(card[1] != suit for card in self.dealt(dealer))

    def _give(self, seat: int, card: str) -> str | None:
        """Record that a seat held a card. Returns None, or the reason why it cannot have."""
        if card == self.script.upcard:
            if not self.picked_up:
                return "is the upcard, which nobody picked up"
            return None if seat == self.script.dealer else "is the upcard, which the dealer picked up"
        if self.holder.get(card, seat) != seat:
            return f"was dealt to seat {self.holder[card]}"
        if card not in self.holder and len(self.dealt(seat)) == self.rules.hand_size:
            return f"is not among that seat's cards, {' '.join(self.dealt(seat))}"
        self.holder[card] = seat
        return None

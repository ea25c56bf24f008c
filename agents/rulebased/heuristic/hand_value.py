"""What a hand is worth in tricks, and which of its cards is worth least."""

from euchre_env.engine.game import Game
from euchre_env.engine.jit.decorators import inlined, rule
from euchre_env.engine.jit.intrinsics import count, lowest
from euchre_env.engine.table import NO_TRUMP, NONE
from euchre_env.tactics import copies, higher_in_suit, suit_mates, top_card, trump_cards

# In tricks.
SMALL_TRUMP = 0.5  # the least that any trump is worth
SIDE_MASTER = 0.55  # the best card of a side suit, before the risk of a ruff
LONE_SIDE_MASTER = 1.0  # more for a loner, who draws the opponents' trumps first
NO_TRUMP_MASTER = 0.9  # less than 1, since its owner may never gain the lead
VOID = 0.3  # for each side suit not held, if there is a spare trump to ruff it

RUFF_RISK = 0.9  # the chance that an opponent who cannot follow will ruff
OUTRANKED = 0.6  # a discount for each higher card, even one that no opponent holds

# The cost of discarding a card. The units are arbitrary, and the cheapest card goes.
KEEP_TRUMP = 100.0
KEEP_MASTER = 18.0
KEEP_GUARD = 3.0  # for the only card that protects the suit's second-best card
KEEP_LENGTH = 6.0  # if the hand has a trump, and discarding this card would not make a void
LOWER_CARD_DISCOUNT = 3.0  # divides the cost of a card that is not the hand's best in its suit


@rule
def own_tricks(game: Game, trump: int, hand: int, unseen: int, shown: int, opponents: int, alone: bool) -> float:
    """Estimate the tricks that ``hand`` takes unaided. The opponents hold ``shown``, and their share of ``unseen``."""
    hidden = max(opponents * game.hand_size - count(shown), 0)
    elsewhere = max(1 - hidden / max(count(unseen), 1), 0.0)  # the chance that no opponent has a given unseen card
    trumps = copies(game, hand, trump_cards(game, trump))
    tricks, voids = 0.0, 0
    for suit in range(4):
        whole_suit = game.suit_cards[trump, suit]
        cards = hand & whole_suit
        voids += cards == 0 and suit != trump
        followed = 1.0 if trump >= NO_TRUMP else _all_follow(game, unseen, shown, whole_suit, opponents)
        master = NO_TRUMP_MASTER if trump >= NO_TRUMP else LONE_SIDE_MASTER if alone else SIDE_MASTER
        while cards:
            card = top_card(game, trump, cards)
            cards ^= 1 << card
            higher = higher_in_suit(game, trump, card)
            above = copies(game, unseen, higher)
            unbeaten = 0.0 if shown & higher else _power(elsewhere * OUTRANKED, above)
            for _ in range(copies(game, hand, 1 << card)):
                if suit == trump:
                    tricks += SMALL_TRUMP + (1 - SMALL_TRUMP) * unbeaten
                else:
                    master *= followed
                    tricks += master * unbeaten
    return tricks + VOID * min(voids, max(trumps - 1, 0))


@inlined
def _all_follow(game: Game, unseen: int, shown: int, suit: int, opponents: int) -> float:
    """Estimate the chance that no opponent ruffs a lead of this side suit."""
    misses = max(1 - game.hand_size / max(count(unseen | shown), 1), 0.0)
    void = _power(misses, copies(game, unseen | shown, suit))
    return _power(1 - RUFF_RISK * void, opponents)


@inlined
def _power(chance: float, times: int) -> float:
    """Return ``chance ** times`` by multiplying, which unlike ``pow`` gives the same bits on every machine."""
    product = 1.0
    for _ in range(times):
        product *= chance
    return product


@rule
def least_useful(game: Game, trump: int, hand: int, choices: int, against: int) -> int:
    """Choose the card of ``choices`` to discard from ``hand``, when the opponents could hold the cards ``against``."""
    cheapest, least = NONE, 0.0
    while choices:
        cost = _cost(game, trump, hand, lowest(choices), against)
        if cheapest == NONE or cost < least:
            cheapest, least = lowest(choices), cost
        choices &= choices - 1
    return cheapest


@inlined
def _cost(game: Game, trump: int, hand: int, card: int, against: int) -> float:
    suit = suit_mates(game, trump, card)
    rank: float = -copies(game, game.all_faces, higher_in_suit(game, trump, card)) / 8
    if suit == trump_cards(game, trump):
        return KEEP_TRUMP + rank
    length, above = copies(game, hand, suit), copies(game, against, higher_in_suit(game, trump, card))
    best = top_card(game, trump, hand & suit)
    cost = rank + KEEP_MASTER / ((1 + above) * (1 + above))
    if card != best:
        cost /= LOWER_CARD_DISCOUNT
        cost += KEEP_GUARD * (length == 2 and copies(game, against, higher_in_suit(game, trump, best)) == 1)
    if not against & suit:  # no opponent can lead it
        cost /= 2
    return cost + KEEP_LENGTH * (length > 1 and hand & trump_cards(game, trump) != 0)

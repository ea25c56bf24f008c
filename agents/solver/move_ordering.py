"""Which card the solver tries first. Nothing here can change a result, only the time that it takes."""

from euchre_env.agents.solver.card_numbers import ALL_LANES, LANE, LANE_STARTS, WIDTH, Ranking
from euchre_env.agents.solver.position import RootPosition, playable
from euchre_env.engine.jit.decorators import inlined
from euchre_env.engine.jit.intrinsics import highest

_SPARE_BITS = LANE_STARTS << WIDTH - 1


@inlined
def _suits_of(cards: int) -> int:
    """Every slot of each suit in which ``cards`` has a card."""
    carried = (cards + ALL_LANES) & _SPARE_BITS
    return carried - (carried >> WIDTH - 1)


@inlined
def _at_or_below(cards: int) -> int:
    """In each suit, the slots from the lowest up to the highest of ``cards``."""
    for step in (1, 2, 4, 8):
        cards |= cards >> step & (LANE >> step) * LANE_STARTS
    return cards


@inlined
def _first_of(best: int, otherwise: int) -> int:
    return best if best else otherwise


@inlined
def likely_lead(ranking: Ranking, position: RootPosition, live: int, seat: int, choices: int) -> int:
    """The lead to try first: a sure winner, or else a card that partner can win, or else a low card."""
    theirs = position.side[~seat & 1] & live
    partners = position.side[seat & 1] & ~position.hand[seat] & live
    we_ruff = they_ruff = 0
    other = position.next_seat[seat]
    while other != seat:
        hand = position.hand[other] & live
        ruffs = ~_suits_of(hand) if hand & ranking.trumps else 0
        they_ruff |= ruffs if (other ^ seat) & 1 else 0
        we_ruff |= 0 if (other ^ seat) & 1 else ruffs
        other = position.next_seat[other]
    masters = ~_at_or_below(theirs) & ~they_ruff
    winners = _first_of(choices & masters & ~ranking.trumps, choices & masters)
    if winners:
        return 1 << highest(winners)
    to_partner = choices & (_suits_of(partners & masters) | we_ruff & ~they_ruff)
    cards = _first_of(to_partner, _first_of(choices & we_ruff, _first_of(choices & ~they_ruff, choices)))
    return cards & -cards


@inlined
def likely_follow(
    ranking: Ranking,
    position: RootPosition,
    live: int,
    seat: int,
    choices: int,
    suit: int,
    best: int,
    winner: int,
    after: int,
) -> int:
    """The card to try first when following: the lowest that secures the trick if one is needed, or else a low card.

    ``best`` is the slot of the card that is winning, ``winner`` is its seat, and ``after`` seats have yet to play.
    """
    ours, theirs = (0, 1 << best) if (winner ^ seat) & 1 else (1 << best, 0)
    contenders, other = suit | ranking.trumps, seat
    for _ in range(after):
        other = position.next_seat[other]
        cards = playable(position.hand[other] & live, suit) & contenders
        theirs |= cards if (other ^ seat) & 1 else 0
        ours |= 0 if (other ^ seat) & 1 else cards
    winners = choices & contenders & -(1 << highest(theirs) + 1) if theirs > ours else 0
    cards = _first_of(winners, choices)
    return cards & -cards

"""The heuristic's decisions before the card play. It calls when its side expects half of the tricks plus a margin."""

from math import inf

from euchre_env.agents.rulebased.heuristic.hand_value import least_useful, own_tricks
from euchre_env.agents.rulebased.heuristic.inference import could_hold, rivals, surplus_pays, they_need, we_need
from euchre_env.engine.bitsets import add_cards, bit, has, remove_card
from euchre_env.engine.game import BY_UPCARD, CALL_ACE, Game
from euchre_env.engine.jit.decorators import inlined, rule
from euchre_env.engine.jit.intrinsics import count, lowest
from euchre_env.engine.table import (
    ALONE,
    AUCTION,
    CALL_PARTNER,
    DEFEND,
    DISCARD,
    GIVE,
    MAX_SEATS,
    NO_TRUMP,
    NONE,
    ORDER,
    UNDECIDED,
    Table,
)
from euchre_env.engine.visibility import outstanding
from euchre_env.tactics import (
    DEALER,
    FIRST_SEAT,
    JACK,
    SECOND_SEAT,
    THIRD_SEAT,
    copies,
    is_bower,
    masters,
    next_suit,
    of_rank,
    position,
    sure_tricks,
    trump_cards,
)

# Every constant here is in tricks. The base margin: for ordering up, for the dealer's pickup, and in the second round.
ORDER_MARGIN = 0.5
DEALER_MARGIN = 0.4
NAME_MARGIN = 0.4

# Added to the margin.
THIRD_SEAT_MARGIN = 0.1  # for ordering: his partner has passed, and the dealer plays after him to the first trick
WAIT_MARGIN = 0.3  # for ordering from the first seat, if naming next in the second round would be as good
JACK_MARGIN = 0.2  # for each jack of the other colour, which would defend against a later call
THEY_NEED_ONE_MARGIN = -0.2  # the opponents win if they make a call, so being euchred is no worse
NO_PARTNER_MARGIN = -0.25  # for each player short of six
CALL_ACE_MARGIN = -0.2  # the partner is known to hold a top card
TWO_PARTNERS_MARGIN = 0.2

# Added to the expected tricks.
UPCARD = 0.3  # added if the partner would pick up the upcard, and subtracted if an opponent would
NEXT = 0.2  # the dealer's side turned the upcard down, so it probably lacks the bowers of that colour
UNSEEN_CARD = 0.65  # for each of the player's own cards that he has not seen yet
AUCTION_DARING = 0.8  # how far to overbid, since passing lets the opponent choose trump

# A player goes alone if he expects to lose at most this many tricks.
LONE_SHORTFALL = 2.0
LONE_ON_LEAD = 0.2  # added if he makes the opening lead
CALL_ACE_SHORTFALL = 1.7
SWEEP_SHORTFALL = 0.2  # with two players, where a loner who loses any trick is euchred


@rule
def choose_call(game: Game, table: Table, choices: int) -> int:
    """Choose from the bit set ``choices``, in any phase but the card play."""
    phase, hand = table.phase, table.hand[table.player]
    if phase == DISCARD:
        return least_useful(game, table.trump, hand, choices, could_hold(game, table, rivals(game, table)))
    if phase == GIVE:
        return least_useful(game, table.upcard & 3, hand, choices, outstanding(game, table, table.player))
    if phase == CALL_PARTNER:
        return _call_partner(game, table, choices)
    if phase == DEFEND:
        return game.alone_action if _defends_alone(game, table) else game.partner_action
    if phase == ALONE:
        return game.alone_action if goes_alone(game, table, table.trump) else game.partner_action

    trump, tricks = best_trump(game, table, game.trump_actions if phase == AUCTION else choices)
    if phase == AUCTION:
        bid = lowest(choices & ~bit(game.pass_action))
        worth_it = choices != bit(game.pass_action) and bid - game.first_bid_action + 1 <= tricks + AUCTION_DARING
        return bid if worth_it or not has(choices, game.pass_action) else game.pass_action
    if trump != NONE and (not has(choices, game.pass_action) or call_surplus(game, table, trump, tricks) >= 0):
        return game.trump_action[trump]
    return game.under_action if choices & bit(game.under_action) else game.pass_action


@rule
def best_trump(game: Game, table: Table, choices: int) -> tuple[int, float]:
    """Return the best trump that ``choices`` can name (or NONE), and the tricks that the mover's side expects."""
    best, most = NONE, 0.0
    for trump in range(UNDECIDED):
        if choices & bit(game.trump_action[trump]):
            tricks = _side_tricks(game, table, trump, table.phase == ORDER)
            if best == NONE or tricks > most:
                best, most = trump, tricks
    return best, most


@inlined
def _partners(game: Game) -> int:
    return 1 if game.teams == CALL_ACE else count(game.side_seats[0]) - 1


@rule
def _side_tricks(game: Game, table: Table, trump: int, ordered: bool) -> float:
    """Estimate the side's tricks: the mover's own, plus his partners' share of the rest."""
    tricks = _tricks_in_hand(game, table, trump, ordered, False)
    tricks += (game.hand_size - tricks) * _partners(game) / (game.seats - 1)
    with_dealer = has(game.side_seats[table.player], table.dealer)
    if ordered and table.player != table.dealer:
        tricks += UPCARD if with_dealer else -UPCARD
    elif not ordered and game.bidding == BY_UPCARD and table.player != table.dealer and trump < NO_TRUMP:
        tricks += NEXT if (trump == next_suit(table)) != with_dealer else -NEXT
    return tricks


@rule
def _tricks_in_hand(game: Game, table: Table, trump: int, ordered: bool, alone: bool) -> float:
    """Estimate the mover's own tricks. ``ordered`` says whether the dealer picks up the upcard."""
    seat = table.player
    hand, unseen = table.hand[seat], outstanding(game, table, seat)
    shown = unseen & table.face_up
    if ordered and seat == table.dealer:
        hand = hand_after_pickup(game, table, trump)
    elif ordered and not has(game.side_seats[seat], table.dealer):
        shown |= 1 << table.upcard
    if table.picked_up and seat != table.dealer:
        unseen = remove_card(game, unseen, table.upcard)
    opponents = game.seats - 1 - (0 if alone and game.teams == CALL_ACE else _partners(game))
    tricks = own_tricks(game, trump, hand, unseen & ~table.face_up, shown, opponents, alone)
    return tricks + UNSEEN_CARD * (game.hand_size - count(hand))


@rule
def hand_after_pickup(game: Game, table: Table, trump: int) -> int:
    """Return the dealer's hand as it will be after he picks up the upcard and discards."""
    hand = table.hand[table.dealer]
    if not table.picked_up:
        hand = add_cards(game, hand, 1 << table.upcard)
    if count(hand) <= game.hand_size:
        return hand
    choices = remove_card(game, hand, table.upcard) & game.all_faces
    return remove_card(game, hand, least_useful(game, trump, hand, choices, outstanding(game, table, table.dealer)))


@inlined
def call_surplus(game: Game, table: Table, trump: int, tricks: float) -> float:
    """Return by how much ``tricks`` clears the margin for this seat, round, hand and score."""
    seat = position(game, table, table.player)
    margin = NAME_MARGIN
    if table.phase == ORDER:
        if game.canadian_loner and seat == SECOND_SEAT:
            return lone_surplus(game, table, trump)
        margin = DEALER_MARGIN if seat == DEALER else ORDER_MARGIN
        if seat == THIRD_SEAT and game.sides == 2:
            margin += THIRD_SEAT_MARGIN
        if seat == FIRST_SEAT and _side_tricks(game, table, next_suit(table), False) >= tricks:
            margin += WAIT_MARGIN
    if game.bidding == BY_UPCARD and trump < NO_TRUMP:
        margin += JACK_MARGIN * copies(game, table.hand[table.player], of_rank(game, JACK) & ~trump_cards(game, trump))
    if they_need(game, table) <= game.made_points:
        margin += THEY_NEED_ONE_MARGIN
    if game.teams == CALL_ACE:
        margin += CALL_ACE_MARGIN
    elif _partners(game) == 0:
        margin += NO_PARTNER_MARGIN * (MAX_SEATS - game.seats)
    elif _partners(game) == 2:
        margin += TWO_PARTNERS_MARGIN
    return tricks - (game.hand_size / 2 + margin)


@rule
def goes_alone(game: Game, table: Table, trump: int) -> bool:
    """Return whether the mover would play alone if he made this trump."""
    return lone_surplus(game, table, trump) >= 0


@rule
def lone_surplus(game: Game, table: Table, trump: int) -> float:
    """Return the tricks that the mover expects beyond those needed to go alone, or -inf if a loner can gain nothing."""
    seat, ordered = table.player, table.picked_up or table.phase == ORDER
    if game.lone_march_points <= game.march_points or not _needs_more_than(game, table, game.march_points):
        return -inf
    if ordered and upcard_stops_march(game, table, trump):
        return -inf
    shortfall = SWEEP_SHORTFALL if game.seats == 2 else CALL_ACE_SHORTFALL if game.teams == CALL_ACE else LONE_SHORTFALL
    if game.seats > 2 and position(game, table, seat) == FIRST_SEAT:
        shortfall += LONE_ON_LEAD
    needed = game.hand_size - shortfall * min(game.hand_size / 5, 1)
    return _tricks_in_hand(game, table, trump, ordered, True) - needed


@inlined
def upcard_stops_march(game: Game, table: Table, trump: int) -> bool:
    """Return whether the upcard is a bower that an opponent picks up and the mover cannot beat."""
    if has(game.side_seats[table.player], table.dealer) or not is_bower(game, trump, table.upcard):
        return False
    return not table.hand[table.player] & game.beaten_by[trump, table.upcard]


@inlined
def _needs_more_than(game: Game, table: Table, points: int) -> bool:
    """Return whether the mover's side gains anything by scoring more than ``points``."""
    return we_need(game, table) > points or surplus_pays(game)


@inlined
def _defends_alone(game: Game, table: Table) -> bool:
    usual = game.euchred_loner_points if table.alone else game.euchre_points
    sure = sure_tricks(game, table.trump, table.hand[table.player], outstanding(game, table, table.player))
    return 2 * sure >= game.hand_size and game.lone_defender_points > usual and _needs_more_than(game, table, usual)


@inlined
def _call_partner(game: Game, table: Table, choices: int) -> int:
    """Choose the suit to call in call-ace: the longest one in which the mover lacks the best card."""
    hand, unseen = table.hand[table.player], outstanding(game, table, table.player)
    best, least = NONE, 0
    for suit in range(4):
        if has(choices, game.trump_action[suit]):
            cards = game.suit_cards[table.trump, suit]
            holds_best = masters(game, table.trump, hand & cards, unseen) != 0
            cost = 1 if holds_best else -copies(game, hand, cards)
            if best == NONE or cost < least:
                best, least = suit, cost
    return game.trump_action[best]

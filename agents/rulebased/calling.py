"""The heuristic's decisions before the play. It calls when its side's expected tricks clear a margin."""

from euchre_env.agents.rulebased.reading import could_hold, rivals, surplus_pays, they_need, we_need
from euchre_env.agents.rulebased.valuing import least_useful, own_tricks
from euchre_env.engine.compiled import inlined, rule
from euchre_env.engine.game import BY_UPCARD, CALL_ACE, Game
from euchre_env.engine.knowledge import outstanding
from euchre_env.engine.machine import count, lowest
from euchre_env.engine.sets import add_cards, bit, has, remove_card
from euchre_env.engine.table import (
    ALONE,
    AUCTION,
    CALL_PARTNER,
    DEFEND,
    DISCARD,
    GIVE,
    NONE,
    ORDER,
    UNDECIDED,
    Table,
)
from euchre_env.tactics import (
    DEALER,
    FIRST_SEAT,
    SECOND_SEAT,
    THIRD_SEAT,
    copies,
    higher_in_suit,
    masters,
    next_suit,
    position,
    sure_tricks,
)

# All in tricks. A call needs half of the tricks and a margin.
ORDER_MARGIN = 0.5
NAME_MARGIN = 0.5
DEALER_MARGIN = 0.3  # for picking up
THIRD_SEAT_MARGIN = 0.3  # added in the first round: his partner had the chance to order
WAIT_MARGIN = 0.3  # added for the first seat, when he has as good a call in the second round
NO_PARTNER_MARGIN = -0.3  # added
UPCARD = 0.3  # to the side of the dealer who takes it
UPCARD_BOWER = 0.15
NEXT = 0.2  # the dealer's side, having turned a suit down, is short of that colour's bowers
THEY_NEED_ONE = -0.2  # a euchre then costs no more than letting them make it
THEY_NEED_TWO = 0.1  # a euchre then loses the game, and letting them make it does not
AUCTION_MARGIN = 0.0
HIDDEN_CARD = 0.5  # each card of its own that it has not yet seen

# The tricks that a loner may expect to be short of all.
LONE_SHORTFALL = 1.7
LONE_ON_LEAD = 0.2
CALL_ACE_SHORTFALL = 1.7
SWEEP_SHORTFALL = 0.2  # two-handed, where anything less than all is a euchre


@rule
def choose_call(game: Game, table: Table, choices: int) -> int:
    """One of ``choices``, in any phase but the play."""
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
        worth_it = bid - game.first_bid_action + 1 <= min(tricks - AUCTION_MARGIN, game.hand_size)
        return bid if worth_it or not has(choices, game.pass_action) else game.pass_action
    if trump != NONE and (not has(choices, game.pass_action) or _worth_calling(game, table, trump, tricks)):
        return game.trump_action[trump]
    return game.under_action if choices & bit(game.under_action) else game.pass_action


@rule
def best_trump(game: Game, table: Table, choices: int) -> tuple[int, float]:
    """The best trump that ``choices`` can name, or NONE, and the tricks that the mover's side expects with it."""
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
    """The mover's own tricks, and his partners' share of the rest."""
    tricks = _tricks_in_hand(game, table, trump, ordered, False)
    tricks += (game.hand_size - tricks) * _partners(game) / (game.seats - 1)
    with_dealer = has(game.side_seats[table.player], table.dealer)
    if ordered and table.player != table.dealer:
        worth = UPCARD + UPCARD_BOWER * (count(higher_in_suit(game, trump, table.upcard)) <= 1)
        tricks += worth if with_dealer else -worth
    elif not ordered and game.bidding == BY_UPCARD and table.player != table.dealer and trump < 4:
        tricks += NEXT if (trump == next_suit(table)) != with_dealer else -NEXT
    return tricks


@rule
def _tricks_in_hand(game: Game, table: Table, trump: int, ordered: bool, alone: bool) -> float:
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
    tricks = own_tricks(game, trump, hand, unseen & ~table.face_up, shown, opponents)
    return tricks + HIDDEN_CARD * (game.hand_size - count(hand))


@rule
def hand_after_pickup(game: Game, table: Table, trump: int) -> int:
    """The dealer's hand with the upcard in it and his discard gone."""
    hand = table.hand[table.dealer]
    if not table.picked_up:
        hand = add_cards(game, hand, 1 << table.upcard)
    if count(hand) <= game.hand_size:
        return hand
    choices = remove_card(game, hand, table.upcard) & game.all_faces
    return remove_card(game, hand, least_useful(game, trump, hand, choices, outstanding(game, table, table.dealer)))


@inlined
def _worth_calling(game: Game, table: Table, trump: int, tricks: float) -> bool:
    seat = position(game, table, table.player)
    margin = NAME_MARGIN
    if table.phase == ORDER:
        if game.canadian_loner and seat == SECOND_SEAT:
            return goes_alone(game, table, trump)
        margin = DEALER_MARGIN if seat == DEALER else ORDER_MARGIN
        if seat == THIRD_SEAT and game.sides == 2:
            margin += THIRD_SEAT_MARGIN
        if seat == FIRST_SEAT and _side_tricks(game, table, next_suit(table), False) >= tricks:
            margin += WAIT_MARGIN
    if _partners(game) == 0:
        margin += NO_PARTNER_MARGIN
    if they_need(game, table) <= game.made_points:
        margin += THEY_NEED_ONE
    elif they_need(game, table) <= game.euchre_points:
        margin += THEY_NEED_TWO
    return tricks >= game.hand_size / 2 + margin


@rule
def goes_alone(game: Game, table: Table, trump: int) -> bool:
    """Whether the mover would play alone, having made this trump."""
    seat, ordered = table.player, table.picked_up or table.phase == ORDER
    if game.lone_march_points <= game.march_points or not needs_more_than(game, table, game.march_points):
        return False
    if ordered and not has(game.side_seats[seat], table.dealer):
        if not higher_in_suit(game, trump, table.upcard) & game.all_faces & ~(1 << table.upcard):
            return False  # an opponent is picking up the best trump
    shortfall = SWEEP_SHORTFALL if game.seats == 2 else CALL_ACE_SHORTFALL if game.teams == CALL_ACE else LONE_SHORTFALL
    if game.seats > 2 and position(game, table, seat) == FIRST_SEAT:
        shortfall += LONE_ON_LEAD
    return _tricks_in_hand(game, table, trump, ordered, True) >= game.hand_size - shortfall * min(game.hand_size / 5, 1)


@inlined
def needs_more_than(game: Game, table: Table, points: int) -> bool:
    return we_need(game, table) > points or surplus_pays(game)


@inlined
def _defends_alone(game: Game, table: Table) -> bool:
    usual = game.euchred_loner_points if table.alone else game.euchre_points
    sure = sure_tricks(game, table.trump, table.hand[table.player], outstanding(game, table, table.player))
    return 2 * sure >= game.hand_size and game.lone_defender_points > usual and needs_more_than(game, table, usual)


@inlined
def _call_partner(game: Game, table: Table, choices: int) -> int:
    """A suit whose best card is someone else's, and for choice one with a single loser for it to cover."""
    hand, unseen = table.hand[table.player], outstanding(game, table, table.player)
    best, least = NONE, 0
    for suit in range(4):
        if has(choices, game.trump_action[suit]):
            cards = game.suit_cards[table.trump, suit]
            fault = abs(2 * copies(game, hand, cards) - 3) + 100 * (
                masters(game, table.trump, hand & cards, unseen) != 0
            )
            if best == NONE or fault < least:
                best, least = suit, fault
    return game.trump_action[best]

"""Drawing one world in compiled code: `prepare_worlds` once for a view, then `draw_world` for each.

A world is first a matching of cards to the slots of `Table.deck`. Both copies of a Pinochle card
count as cards here, the second as ``faces + card``. A swapper's first three slots hold what he
gave away. The upcard's slot holds the dealer's discard, and the upcard stands in the discard's.
"""

from typing import Annotated

import numpy as np

from euchre_env.agents.search.random_matching import Matching, Smalls, Words, count_matchings, draw_matching
from euchre_env.engine.bitsets import bit, has, seat_after
from euchre_env.engine.dealing import start_hand
from euchre_env.engine.deck import covered_place, face_up_place
from euchre_env.engine.game import BY_FORCE, Game
from euchre_env.engine.jit.decorators import Small, Word, inlined, record_dtype, rule
from euchre_env.engine.jit.intrinsics import copy_record, count, lowest
from euchre_env.engine.moves import forfeit, make_move
from euchre_env.engine.rng import below, derive
from euchre_env.engine.table import DISCARD, HIDDEN, MAX_CARDS, MAX_SEATS, NONE, Table
from euchre_env.layout import PILES, SWAPPED

# Far more than a true position needs: in most, the first try succeeds.
MAX_TRIES = 2**22

# Places in a try's random stream, after the matching's.
_TWIN_DRAW, _PACKET_DRAWS = 2 * MAX_CARDS, 2 * MAX_CARDS + 1


class Sampler:
    """Working space for one view at a time."""

    seat: Small  # whose knowledge this is
    upcard: Small  # which copy
    seen: Word  # the cards whose holder is known, and the upcard
    owned: Annotated[list[int], np.int64, MAX_SEATS]  # by seat: those that it holds or has played
    holder: Smalls  # by slot: the seat that ended up with it, or NONE
    pinned: Words  # by slot: if not empty, cards known to lie in this slot and its fellows
    swapped: Word  # the slots of cards given in going under
    slot_of: Smalls  # by card
    matching: Matching


SAMPLER = record_dtype(Sampler)


@rule
def prepare_worlds(game: Game, view: Table, seat: int, sampler: Sampler) -> bool:
    """Work out what ``seat`` knows from its concealed view. Returns whether any deal agrees with it."""
    sampler.seat, sampler.swapped = seat, 0
    for slot in range(game.cards):
        sampler.holder[slot], sampler.pinned[slot] = NONE, 0
    for other in range(game.seats):
        for slot in range(other * game.hand_size, (other + 1) * game.hand_size):
            sampler.holder[slot] = other
    _note_seen_cards(game, view, sampler)
    if view.upcard != NONE:
        _note_upcard(game, view, sampler)
    if game.covered:
        _note_piles(game, view, sampler)
    if game.bidding == BY_FORCE:
        _note_first_packet(game, view, sampler)
    if view.went_under:
        _note_swaps(game, view, sampler)
    _limit_slots(game, view, sampler)
    return count_matchings(sampler.matching, game.cards, _cards_as_dealt(game, view, sampler))


@inlined
def _upcard_slot(game: Game) -> int:
    return game.seats * game.hand_size


@inlined
def _face(game: Game, card: int) -> int:
    return card - game.faces if card >= game.faces else card


@inlined
def _copies(game: Game, faces: int) -> int:
    return (faces | faces << game.faces) & game.all_cards


@inlined
def _claim(game: Game, sampler: Sampler, face: int) -> int:
    """A copy of ``face`` that has not been seen before."""
    card = face + game.faces * has(sampler.seen, face)
    sampler.seen |= 1 << card
    return card


@inlined
def _note_seen_cards(game: Game, view: Table, sampler: Sampler) -> None:
    sampler.seen = view.gone
    for seat in range(game.seats):
        sampler.owned[seat], shown = view.played[seat], view.hand[seat]
        while shown:
            sampler.owned[seat] |= 1 << _claim(game, sampler, _face(game, lowest(shown)))
            shown &= shown - 1


@inlined
def _note_upcard(game: Game, view: Table, sampler: Sampler) -> None:
    slot, dealer = _upcard_slot(game), view.dealer
    if view.discard != NONE:
        sampler.holder[slot] = dealer
    if view.discard >= 0:
        sampler.pinned[slot] = 1 << _claim(game, sampler, view.discard)
        sampler.owned[dealer] |= sampler.pinned[slot]
    taken = sampler.owned[dealer] & _copies(game, 1 << view.upcard) if view.picked_up else 0
    sampler.upcard = lowest(taken) if taken else _claim(game, sampler, view.upcard)
    if view.discard == NONE:
        sampler.pinned[slot] = 1 << sampler.upcard


@inlined
def _note_piles(game: Game, view: Table, sampler: Sampler) -> None:
    for seat in range(game.seats):
        for pile in range(PILES):
            top, bottom = face_up_place(game, seat, pile), covered_place(game, seat, pile)
            sampler.pinned[top], sampler.pinned[bottom] = bit(view.deck[top]), bit(view.deck[bottom])
            if view.deck[bottom] == NONE:  # no void says anything about a covered card
                sampler.holder[bottom] = NONE


@inlined
def _note_first_packet(game: Game, view: Table, sampler: Sampler) -> None:
    seat = sampler.seat
    packet, cards = view.packet[seat], sampler.owned[seat]
    for place in range(count(packet)):
        card = bit(lowest(cards & _copies(game, 1 << _face(game, lowest(packet)))))
        sampler.pinned[seat * game.hand_size + place] = card
        cards &= ~card
        packet &= packet - 1


@inlined
def _note_swaps(game: Game, view: Table, sampler: Sampler) -> None:
    stock = _upcard_slot(game) + 1  # the first slot of the three cards that lie there now
    for turn in range(1, game.seats + 1):
        seat = seat_after(game, view.dealer, turn)
        first, given = seat * game.hand_size, 0
        while given < SWAPPED and view.given[seat, given] != NONE:
            sampler.holder[first + given], sampler.pinned[first + given] = NONE, bit(view.given[seat, given])
            sampler.swapped |= 1 << (first + given)
            given += 1
        if given == SWAPPED:
            for slot in range(stock, stock + SWAPPED):
                sampler.holder[slot] = seat
                sampler.pinned[slot] = sampler.pinned[slot] or view.packet[seat]
            stock = first


@inlined
def _limit_slots(game: Game, view: Table, sampler: Sampler) -> None:
    upcard = 1 << sampler.upcard if view.discard != NONE else 0  # standing in for the discard
    unseen, pinned, not_dealers = game.all_cards & ~sampler.seen, 0, 0
    for slot in range(game.cards):
        pinned |= sampler.pinned[slot]
        not_dealers |= sampler.pinned[slot] * (sampler.holder[slot] != view.dealer)

    for slot in range(game.cards):
        seat = sampler.holder[slot]
        stand_in = upcard if seat == view.dealer else 0
        takes = unseen
        if seat != NONE:
            takes = sampler.owned[seat] | (unseen | stand_in) & ~_void_cards(game, view, seat)
        if sampler.pinned[slot]:
            takes &= sampler.pinned[slot] | stand_in
        else:
            takes &= ~pinned
        if has(sampler.swapped, slot):
            takes &= game.under_low | game.under_high | stand_in
        sampler.matching.takes[slot] = takes

    if view.upcard != NONE:
        # A dealer may be known to have kept the upcard and yet not know his discard, as when a record omits it.
        unaccounted = upcard & ~sampler.owned[view.dealer]
        hidden = unseen & ~not_dealers | (unaccounted if game.may_discard_upcard else 0)
        sampler.matching.takes[_upcard_slot(game)] = sampler.pinned[_upcard_slot(game)] or hidden


@inlined
def _cards_as_dealt(game: Game, view: Table, sampler: Sampler) -> int:
    """The cards known to have been dealt to their holder. A swapper's may have come from the stock."""
    cards = 0
    for seat in range(game.seats):
        if not has(view.went_under, seat):
            cards |= sampler.owned[seat]
        elif seat == sampler.seat:
            cards |= sampler.owned[seat] & ~view.packet[seat]
    return cards


@inlined
def _void_cards(game: Game, view: Table, seat: int) -> int:
    faces = 0
    for suit in range(4):
        faces |= game.suit_cards[view.trump, suit] * has(view.voids, 4 * seat + suit)
    return _copies(game, faces)


@rule
def draw_world(game: Game, view: Table, sampler: Sampler, key: int, world: Table) -> bool:
    """Make ``world`` a uniformly random table that looks like ``view``. Returns False if it found none.

    The slots do not say that a swap is of one kind, that a swap in progress can be finished, or that a
    Michigan dealer held the suit. A try that breaks one of those is illegal when replayed, and is dropped.
    """
    copy_record(world, view)
    for attempt in range(MAX_TRIES):
        try_key = derive(key, attempt)
        draw_matching(sampler.matching, try_key)
        if game.cards > game.faces and not _keep_twins(game, view, sampler, derive(try_key, _TWIN_DRAW)):
            continue
        discard = _lay_deck(game, view, sampler, try_key, world)
        if _replay(game, view, discard, world):
            return True
    return False


@inlined
def _keep_twins(game: Game, view: Table, sampler: Sampler, coins: int) -> bool:
    """Drop half of the tries in which one hand has both copies of a card and has parted with just one.

    Which copy went is no choice, but the matching has drawn such a deal once for each.
    """
    for slot in range(game.cards):
        sampler.slot_of[sampler.matching.card_in[slot]] = slot
    discard_slot = _upcard_slot(game) if view.discard != NONE else NONE
    for face in range(game.faces):
        first, second = sampler.slot_of[face], sampler.slot_of[face + game.faces]
        seat = sampler.holder[first]
        if seat == NONE or seat == sampler.seat or seat != sampler.holder[second]:
            continue
        if face == view.upcard and seat == view.dealer and view.discard != NONE:
            # The copies differ, for one was turned up. Discarding it is the same as discarding its twin.
            if sampler.slot_of[sampler.upcard] == discard_slot:
                return False
        elif has(coins, face):
            one_played = has(view.gone, face) != has(view.gone, face + game.faces)
            if one_played or first == discard_slot or second == discard_slot:
                return False
    return True


@inlined
def _lay_deck(game: Game, view: Table, sampler: Sampler, key: int, world: Table) -> int:
    """Turn the matching into the deck as it was dealt. Returns the discard, or NONE."""
    card_in = sampler.matching.card_in
    discard = _face(game, card_in[_upcard_slot(game)]) if view.discard != NONE else NONE
    stand_in = sampler.upcard if view.discard != NONE else NONE
    for slot in range(game.cards):
        world.deck[slot] = discard if card_in[slot] == stand_in else _face(game, card_in[slot])
    if view.upcard != NONE:
        world.deck[_upcard_slot(game)] = view.upcard
    if game.bidding == BY_FORCE:  # any of another seat's cards may have been in its first packet
        for seat in range(game.seats):
            first = seat * game.hand_size
            for slot in range(first + 1, first + game.hand_size * (seat != sampler.seat)):
                other = first + below(derive(key, _PACKET_DRAWS + slot), slot - first + 1)
                world.deck[slot], world.deck[other] = world.deck[other], world.deck[slot]
    return discard


@inlined
def _replay(game: Game, view: Table, discard: int, world: Table) -> bool:
    start_hand(game, world, view.dealer)
    given = 0
    for move in range(view.moves):
        action = view.action[move]
        if action == HIDDEN and world.phase == DISCARD:
            action = discard
        elif action == HIDDEN:
            action = world.deck[world.player * game.hand_size + given % SWAPPED]
            given += 1
        if action < 0 or not has(world.legal, action):
            return False
        make_move(game, world, action)
    if view.forfeiter != NONE:
        forfeit(game, world)
    return True

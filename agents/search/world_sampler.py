"""Sampling one world in compiled code. Call `prepare_worlds` once for a view, then `draw_world` for each world.

A world is sampled as a random matching of cards to slots, which are the positions in `Table.deck`. The view's history
is then replayed on that deck. The matching uses three conventions:

- The two copies of a Pinochle card are different cards. The second has the id ``faces + card``.
- For a player who went under, the first three slots of the hand hold the cards that the player gave away.
- After the dealer's discard, it and the upcard change places: the discard is in the upcard's slot, and the upcard
  is a stand-in for it in the slot to which it was dealt.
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

# The limit for rejection sampling. It is far more than a real position needs: usually the first try succeeds.
MAX_TRIES = 2**22

# Indices into the random words of one try, after those that `draw_matching` uses.
_COPIES_DRAW, _PACKET_DRAWS = 2 * MAX_CARDS, 2 * MAX_CARDS + 1


class Sampler:
    """What is known about the cards in one view, and the working memory for sampling its worlds."""

    seat: Small  # the observer
    upcard: Small  # its card id, which in a Pinochle pack may be that of the second copy
    seen: Word  # the cards whose holder is known, and the upcard
    owned: Annotated[list[int], np.int64, MAX_SEATS]  # by seat: the seen cards that it holds or has held
    holder: Smalls  # by slot: the seat that ended up with that slot's card, or NONE
    pinned: Words  # by slot: if not empty, the cards known to fill this slot and any others pinned to the same set
    swapped: Word  # the set of slots whose cards were given away in going under
    slot_of: Smalls  # by card: its slot in the current matching
    matching: Matching


SAMPLER = record_dtype(Sampler)


@rule
def prepare_worlds(game: Game, view: Table, seat: int, sampler: Sampler) -> bool:
    """Fill ``sampler`` with what ``seat`` knows from its concealed view. Return whether any deal fits that view."""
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
    """Return the id of a card's first copy."""
    return card - game.faces if card >= game.faces else card


@inlined
def _copies(game: Game, faces: int) -> int:
    """Return the set of every copy of these faces."""
    return (faces | faces << game.faces) & game.all_cards


@inlined
def _claim(game: Game, sampler: Sampler, face: int) -> int:
    """Mark a copy of ``face`` that has not been seen yet as seen, and return its id."""
    card = face + game.faces * has(sampler.seen, face)
    sampler.seen |= 1 << card
    return card


@inlined
def _note_seen_cards(game: Game, view: Table, sampler: Sampler) -> None:
    """Record the owner of each card that has been played or that the observer can see."""
    sampler.seen = view.gone
    for seat in range(game.seats):
        sampler.owned[seat], shown = view.played[seat], view.hand[seat]
        while shown:
            sampler.owned[seat] |= 1 << _claim(game, sampler, _face(game, lowest(shown)))
            shown &= shown - 1


@inlined
def _note_upcard(game: Game, view: Table, sampler: Sampler) -> None:
    """Record what is known about the upcard and the dealer's discard."""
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
    """In the twelve-card games, pin the face-up cards, and the covered cards that have been turned, to their slots."""
    for seat in range(game.seats):
        for pile in range(PILES):
            top, bottom = face_up_place(game, seat, pile), covered_place(game, seat, pile)
            sampler.pinned[top], sampler.pinned[bottom] = bit(view.deck[top]), bit(view.deck[bottom])
            if view.deck[bottom] == NONE:  # a void does not rule out a card that is still covered
                sampler.holder[bottom] = NONE


@inlined
def _note_first_packet(game: Game, view: Table, sampler: Sampler) -> None:
    """In Saarland, pin the observer's first packet to the first slots of the observer's hand."""
    seat = sampler.seat
    packet, cards = view.packet[seat], sampler.owned[seat]
    for place in range(count(packet)):
        card = bit(lowest(cards & _copies(game, 1 << _face(game, lowest(packet)))))
        sampler.pinned[seat * game.hand_size + place] = card
        cards &= ~card
        packet &= packet - 1


@inlined
def _note_swaps(game: Game, view: Table, sampler: Sampler) -> None:
    """Follow the swaps of the players who went under, in bidding order, and record who ended up with each slot."""
    stock = _upcard_slot(game) + 1  # the first slot of the three cards that the next player to go under takes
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
    """Compute the set of cards that each slot accepts, which is the input of the matching."""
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
        # The discard can be unknown even though the dealer is known to hold the upcard, as when a record omits it.
        unaccounted = upcard & ~sampler.owned[view.dealer]
        hidden = unseen & ~not_dealers | (unaccounted if game.may_discard_upcard else 0)
        sampler.matching.takes[_upcard_slot(game)] = sampler.pinned[_upcard_slot(game)] or hidden


@inlined
def _cards_as_dealt(game: Game, view: Table, sampler: Sampler) -> int:
    """Return the set of cards known to have been dealt to their owner, and not taken in going under."""
    cards = 0
    for seat in range(game.seats):
        if not has(view.went_under, seat):
            cards |= sampler.owned[seat]
        elif seat == sampler.seat:
            cards |= sampler.owned[seat] & ~view.packet[seat]
    return cards


@inlined
def _void_cards(game: Game, view: Table, seat: int) -> int:
    """Return the set of cards in the suits that a seat has failed to follow."""
    faces = 0
    for suit in range(4):
        faces |= game.suit_cards[view.trump, suit] * has(view.voids, 4 * seat + suit)
    return _copies(game, faces)


@rule
def draw_world(game: Game, view: Table, sampler: Sampler, key: int, world: Table) -> bool:
    """Fill ``world`` with a uniformly random table that is consistent with ``view``. Return False if none is found.

    The matching cannot express three rules: the cards given in going under must all be of one kind, a swap in progress
    must be possible to finish, and a Michigan dealer who picked up must have held the suit. A try that breaks one of
    them has an illegal move when it is replayed, and is rejected.
    """
    copy_record(world, view)
    for attempt in range(MAX_TRIES):
        try_key = derive(key, attempt)
        draw_matching(sampler.matching, try_key)
        if game.cards > game.faces and not _accept_copies(game, view, sampler, derive(try_key, _COPIES_DRAW)):
            continue
        discard = _lay_deck(game, view, sampler, try_key, world)
        if _replay(game, view, discard, world):
            return True
    return False


@inlined
def _accept_copies(game: Game, view: Table, sampler: Sampler, coins: int) -> bool:
    """Return whether to accept a matching of a Pinochle pack, rejecting some to correct for double counting.

    Suppose that another seat had both copies of a card, and has played or discarded just one. The matching counts that
    deal twice, once for each copy that could have gone. So such a try is rejected half of the time, according to that
    card's bit of the random word ``coins``.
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
            # One copy is the upcard. Discarding either gives the same deal, so accept only the other's discard.
            if sampler.slot_of[sampler.upcard] == discard_slot:
                return False
        elif has(coins, face):
            one_played = has(view.gone, face) != has(view.gone, face + game.faces)
            if one_played or first == discard_slot or second == discard_slot:
                return False
    return True


@inlined
def _lay_deck(game: Game, view: Table, sampler: Sampler, key: int, world: Table) -> int:
    """Write the matching to ``world.deck`` as the cards were dealt. Return the discard, or NONE."""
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
    """Deal ``world`` and replay the view's history, filling in its hidden moves. Return whether all were legal."""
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

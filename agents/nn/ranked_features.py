"""The `ranked` features: an observation rearranged so that positions that play alike look alike.

Each suit gets a block of slots, called a lane. Trump comes first (until trump is named, the upcard's suit), and the
other suits follow, sorted by what the seat holds in them. The cards still in play fill a lane from its top, so a king
whose ace has fallen looks like an ace. A network's outputs for cards follow the same order.

Trained weights depend on every detail of this encoding, so a test pins it.
"""

from functools import cache
from itertools import accumulate
from typing import Annotated, NamedTuple

import numpy as np

from euchre_env.agents.solver.card_numbers import distinct_actions, rankings_of
from euchre_env.engine.bitsets import has, seats_from
from euchre_env.engine.encode.observation import write_observation
from euchre_env.engine.game import TRUMPS, Game, game_of
from euchre_env.engine.jit.decorators import Short, inlined, kernel, record_dtype
from euchre_env.engine.jit.intrinsics import count, highest
from euchre_env.engine.table import NO_TRUMP, NONE, ORDER, UNDECIDED, Table
from euchre_env.engine.visibility import outstanding
from euchre_env.layout import Feature, layout_of
from euchre_env.rules.definition import Rules
from euchre_env.state.view import View
from euchre_env.tactics import play_at
from euchre_env.util.threads import run_rows
from euchre_env.util.types import Array

_LONGEST_SUIT = 10
_LENGTHS = 4  # the seat's length in a suit is encoded as "at least 1" up to "at least 4"
_ROWS_PER_THREAD = 512

# How each of the observation's features is rearranged. Those not listed here are copied unchanged.
_BY_PLACE = ("hand", "outstanding", "upcard", "face_up", "covering")  # a card's slot: its rank among those in play
_BY_RANK = ("upcard", "played", "order", "packet", "given", "shown", "piles", "uncovered")  # its rank in the whole suit
_BY_SUIT = ("voids", "trump", "called_suit", "led_suit")  # a suit's slot: its lane
_IMPLIED = ("discard", "trick", "takers")  # left out, since the other features imply them


class Copies:
    """The blocks to copy: block ``i`` starts at ``source[i]`` in the observation and ``target[i]`` in the output."""

    count: Short
    source: Annotated[list[int], np.uint16, 256]
    target: Annotated[list[int], np.uint16, 256]


class Plan:
    """The offsets of the ranked features, for one game and one choice of feature groups."""

    by_place: Copies
    by_rank: Copies
    by_suit: Copies
    plain: Copies
    # The first columns of the features that the observation does not have:
    beaters: Short  # the cards that would beat the trick's best card so far
    next_suit: Short  # the lane of the suit with the same colour as the first lane's
    lengths: Short  # the seat's length in each suit
    leads: Short  # the suits that each seat has led
    lanes: Annotated[list[int], np.int16, 5]  # each lane's first slot, then the total number of slots
    from_top: Annotated[Array, np.int8, TRUMPS, 4, _LONGEST_SUIT]  # by trump and suit: the cards, highest first


class RankedLayout(NamedTuple):
    """The plan for the encoder, the features that it writes, and the number of outputs of a network over them."""

    plans: Array  # one `Plan` record, in an array so that a kernel can take it
    features: tuple[Feature, ...]
    outputs: int


@cache
def ranked_layout(rules: Rules, groups: tuple[str, ...]) -> RankedLayout:
    """Lay out the ranked features for a game and a choice of feature groups."""
    layout, game, plans = layout_of(rules), game_of(rules)[0], np.zeros(1, record_dtype(Plan))
    plan, faces = plans[0], int(game["faces"])
    side_suit = faces // 4 + rules.joker
    plan["lanes"] = [0, *accumulate([side_suit + 1] + [side_suit] * 3)]
    slots = int(plan["lanes"][-1])
    for trump, suit in np.ndindex(TRUMPS, 4):
        cards = np.flatnonzero(game["suit_of"][trump, :faces] == suit)
        plan["from_top"][trump, suit, : len(cards)] = cards[np.argsort(-game["power"][trump, cards])]

    features: list[Feature] = []

    def add(name: str, width: int, high: int = 1) -> int:
        start = features[-1].columns.stop if features else 0
        features.append(Feature(name, "ranked", start, width, high, ""))
        return start

    for name, width in (("beaters", slots), ("next_suit", 4), ("lengths", 4 * _LENGTHS), ("leads", 4 * rules.seats)):
        plan[name] = add(name, width)
    ways = {"by_place": (_BY_PLACE, faces, slots), "by_rank": (_BY_RANK, faces, slots), "by_suit": (_BY_SUIT, 4, 4)}
    for feature in (each for each in layout.features if each.group in groups and each.name not in _IMPLIED):
        shown = [(way, read, written) for way, (names, read, written) in ways.items() if feature.name in names]
        for way, read, written in shown or [("plain", 1, 1)]:
            pieces, copies = np.arange(feature.width // read), plan[way]
            start = add(f"{feature.name} {way}", len(pieces) * written, feature.high)
            copies["source"][copies["count"] + pieces] = feature.start + read * pieces
            copies["target"][copies["count"] + pieces] = start + written * pieces
            copies["count"] += len(pieces)
    return RankedLayout(plans, tuple(features), slots + len(layout.action_names) - faces)


def encode_ranked(view: View, groups: tuple[str, ...], threads: int = 1) -> tuple[Array, Array, Array]:
    """Return the features, the mask of legal outputs, and the action that each legal output stands for."""
    plans, features, outputs = ranked_layout(view.rules, groups)
    games, size = game_of(view.rules), layout_of(view.rules).size

    def encode(*rows: Array) -> None:
        _encode_rows(games, plans, rankings_of(view.rules), np.empty(size, np.uint8), *rows)

    made = (
        np.zeros((len(view), features[-1].columns.stop), np.uint8),
        np.zeros((len(view), outputs), np.bool_),
        np.zeros((len(view), outputs), np.int8),
    )
    run_rows(encode, (), (view.tables, view.seat, *made), threads, _ROWS_PER_THREAD)
    return made


@kernel
def _encode_rows(
    games: Array,
    plans: Array,
    rankings: Array,
    observation: Array,
    tables: Array,
    seats: Array,
    rows: Array,
    masks: Array,
    meanings: Array,
) -> None:
    game, plan = games[0], plans[0]
    for index in range(len(tables)):
        table, seat, row, mask, meaning = tables[index], seats[index], rows[index], masks[index], meanings[index]
        write_observation(game, table, seat, 0, observation)
        hand, others = table.hand[seat], outstanding(game, table, seat)
        trump, suits = _lanes(game, table, hand, others)
        actions = distinct_actions(game, rankings, table) if seat == table.player else 0
        beaters = game.beaten_by[trump, table.best_card] if table.in_trick else 0
        leads = _leads(game, table, seat)

        for action in range(game.faces, game.actions):
            meaning[plan.lanes[4] + action - game.faces] = action
        for lane in range(4):
            suit, place = suits[lane], plan.lanes[lane]
            for rank in range(count(game.suit_cards[trump, suit])):
                card = plan.from_top[trump, suit, rank]
                _copy(plan.by_rank, observation, card, row, plan.lanes[lane] + rank)
                if has(hand | others, card):
                    _copy(plan.by_place, observation, card, row, place)
                    row[plan.beaters + place] = has(beaters, card)
                    mask[place], meaning[place] = has(actions, card), card
                    place += 1
            _copy(plan.by_suit, observation, suit, row, lane)
            meaning[plan.lanes[4] + game.trump_action[lane] - game.faces] = game.trump_action[suit]
            row[plan.next_suit + lane] = suit == suits[0] ^ 3
            for length in range(_LENGTHS):
                row[plan.lengths + _LENGTHS * lane + length] = count(hand & game.suit_cards[trump, suit]) > length
            for step in range(game.seats):
                row[plan.leads + 4 * step + lane] = has(leads, 4 * step + suit)
        for output in range(plan.lanes[4], len(mask)):
            mask[output] = has(actions, meaning[output])
        _copy(plan.plain, observation, 0, row, 0)


@inlined
def _copy(copies: Copies, observation: Array, entry: int, row: Array, slot: int) -> None:
    for piece in range(copies.count):  # with unsigned indices, Numba skips its check for negative ones
        row[copies.target[piece] + np.uint64(slot)] = observation[copies.source[piece] + np.uint64(entry)]


@inlined
def _lanes(game: Game, table: Table, hand: int, others: int) -> tuple[int, tuple[int, int, int, int]]:
    """Return the trump by which the cards are ranked, and the suit in each lane."""
    trump = table.trump
    if trump == UNDECIDED and table.upcard != NONE and table.upcard != game.joker_card:
        trump = table.upcard & 3
    first = trump
    if trump >= NO_TRUMP:
        first = 0
        for suit in range(4):
            first = max(first, _suit_key(game, table, trump, suit, hand, others))
    first &= 3
    one = _suit_key(game, table, trump, first ^ 1, hand, others)
    other = _suit_key(game, table, trump, first ^ 2, hand, others)
    second, third = max(one, other), min(one, other)
    last = _suit_key(game, table, trump, first ^ 3, hand, others)
    # While any suit may still be named, colour matters, so "next" (the first suit's colour mate) keeps the last lane.
    if table.trump != UNDECIDED or table.phase == ORDER:
        second, third, last = max(second, last), max(third, min(second, last)), min(third, last)
    return trump, (first, second & 3, third & 3, last & 3)


@inlined
def _suit_key(game: Game, table: Table, trump: int, suit: int, hand: int, others: int) -> int:
    """Return a sort key for a suit, with the suit itself in the lowest two bits.

    The led suit has the largest key. Then come the seat's length in the suit, how few outstanding cards are above its
    best one, the number outstanding, and its exact cards.
    """
    cards: int = game.suit_cards[trump, suit]
    mine, theirs = hand & cards, others & cards
    key = (suit == table.led_suit) << 4 | count(mine)
    key = key << 4 | 15 - count(theirs >> highest(mine) + 1)
    key = key << 4 | count(theirs)
    return (key << 34 | mine >> suit) << 2 | suit


@inlined
def _leads(game: Game, table: Table, seat: int) -> int:
    """Return a bit set in which bit ``4 * step + suit`` means that the seat ``step`` to the left has led that suit."""
    leads = 0
    for trick in range(table.trick + (table.in_trick > 0)):
        leader, card = play_at(table, trick, 0)
        leads |= 1 << 4 * seats_from(game, seat, leader) + game.suit_of[table.trump, card]
    return leads

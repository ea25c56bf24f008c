"""Ways for tests to reach positions."""

import contextlib

import numpy as np

from euchre_env import PRESETS, BatchEnv, Deal, EuchreError, Rules
from euchre_env.cards import card_names
from euchre_env.engine.episodes import start_hands
from euchre_env.engine.table import DISCARD, OVER

# The values that `random_rules` tries for each option. A switch is tried both ways.
OPTION_VALUES = {name: [False, True] for name, field in Rules.model_fields.items() if field.annotation is bool} | {
    "seats": [2, 3, 4, 5, 6],
    "teams": ["fixed", "cutthroat", "call-ace"],
    "deck": [20, 24, 28, 32, 48],
    "hand_size": range(2, 13),
    "bidding": ["upcard", "call", "auction", "forced"],
    "first_packet": range(1, 6),
    "min_bid": range(1, 13),
    "loner_lead": ["dealer_left", "loner_left"],
    "defend_alone": ["off", "vs_loner", "always"],
    "duplicate_wins": ["first", "second"],
    "march_tricks": [None, 3, 4, 7, 9],
    "target": [1, 3, 7, 15],
    "deals": [1, 4],
    "games_to_win": [2, 3],
    "stake_per_game": [0, 2.5],
    "stake_per_point": [0, 0.1],
    "max_hands": [3, 12],
    **{f"{kind}_points": [0, 1, 3, 24] for kind in ("made", "march", "lone_march", "euchre")},
    **{f"{kind}_points": [0, 3, 24] for kind in ("euchred_loner", "lone_defender")},
}

# Games that one change at a time would seldom reach.
RARE_GAMES = (
    "standard:going_under=true",
    "columbus:going_under=true,under_queens=true,under_repeated=true,may_discard_upcard=true,defend_alone=always",
    "standard:going_under=true,show_cards=true,no_trump=true,low_trump=true,games_to_win=2,lapping=true",
    "call-ace-6:deck=28,hand_size=4,going_under=true,under_repeated=true,show_cards=true,deals=3",
    "six-hand:hand_size=8,bidding=forced,first_packet=3,defend_alone=always,duplicate_wins=second",
    "two-hand-bid:covered=false,deck=48,low_trump=true,min_bid=5,stick_the_dealer=true",
    "cutthroat-3:joker=true,hand_size=7,going_under=true,money=true",
    "call-ace-4:hand_size=3,alone_must_march=true,euchred_loner_points=3",
    "call-ace-5:ace_only=true,made_points=2,money=true,stake_per_game=2,stake_per_point=0.5,max_hands=12",
)


def random_actions(mask, rng):
    return (rng.random(mask.shape) + mask).argmax(axis=1)


def positions(rules, tables=64, steps=60, seed=0, **options):
    """Yield ``(batch, step)`` before each of ``steps`` random moves. The batch is the same one throughout."""
    rng = np.random.default_rng(seed)
    batch = BatchEnv(tables, rules, seed=seed, **options)
    step = batch.reset()
    for _ in range(steps):
        yield batch, step
        step = batch.step(random_actions(step.action_mask, rng))


def play(rules, deal, moves="", **options):
    """One table, set up from ``deal``, after the named moves. Returns the batch and its last step."""
    batch = BatchEnv(1, rules, autoreset=False, **options)
    step = batch.reset([deal])
    for move in moves.split():
        step = batch.step([batch.action_names.index(move)])
    return batch, step


def finish(batch):
    """Play the lowest legal action at a lone table until its hand ends. Returns the last step."""
    step = batch.observe()
    while not step.hand_over[0]:
        step = batch.step(step.action_mask.argmax(axis=1))
    return step


def sweep_deal(rules, score=None):
    """A deal on which seat 0, the first to bid, takes every trick with hearts as trump, however the cards fall."""
    rules = Rules.of(rules)
    size, pack = rules.hand_size, list(card_names(rules.deck, rules.joker))
    if rules.covered:
        hands = ["Jh Jd Ah Kh Qh Th 9h Ac Ad As Kc Ks", "9c Tc Jc Qc 9d Td Qd Kd 9s Ts Js Qs"]
        return Deal(1, hands, score=score)
    trumps = [card for card in ["Jk", "Jh", "Jd", "Ah", "Kh", "Qh", "Th", "9h", "8h", "7h"] if card in pack]
    cards = trumps[:size] + [card for card in pack if card not in trumps] + trumps[size:]
    hands = [cards[seat * size : (seat + 1) * size] for seat in range(rules.seats)]
    return Deal(rules.seats - 1, hands, cards[-1] if rules.bidding == "upcard" else None, score)


def random_rules(rng):
    """Valid `Rules`: a known game, after a random walk over the options."""
    starts = PRESETS + RARE_GAMES
    rules = Rules.preset(starts[rng.integers(len(starts))])
    for name in rng.choice(list(OPTION_VALUES), size=30):
        values = OPTION_VALUES[name]
        with contextlib.suppress(EuchreError):
            rules = rules.replace(**{str(name): values[rng.integers(len(values))]})
    return rules


def varied_actions(batch, mask, rng):
    """Random actions, but odd tables mostly pass and go under: uniform bidding seldom gets past the first round."""
    keen = np.isin(batch.action_names, ["pass"]) + 2 * np.isin(batch.action_names, ["under"])
    swayed = (np.arange(len(mask)) % 2 == 1) & (rng.random(len(mask)) < 0.85)
    return (mask * (1 + rng.random(mask.shape) + swayed[:, None] * keen)).argmax(axis=1)


def scattered(rules, tables=64, seed=0, **options):
    """A batch whose tables stand at all sorts of places in a hand, about half of them before the play."""
    rng = np.random.default_rng(seed)
    batch = BatchEnv(tables, rules, seed=seed, **options)
    step, seats = batch.reset(), batch.rules.seats
    longest = np.where(rng.random(tables) < 0.5, 2 * seats, seats * (batch.rules.hand_size + 4))
    stops, stopped = rng.integers(longest), batch[:]
    for move in range(1, stops.max() + 1):
        step = batch.step(varied_actions(batch, step.action_mask, rng))
        stopped.tables[stops == move] = batch.tables[stops == move]
    return stopped


def reshuffled(batch, rng, seat=None, tries=24):
    """A twin of ``batch`` in which the cards that ``seat`` has not seen lie elsewhere, with the same moves made.

    ``seat`` is by default each table's mover. What was seen is worked out from the moves alone. Of ``tries``
    shuffles at each table, the boldest that replays legally is kept; if none does, the table is as it was.
    Every table must be in mid-hand.
    """
    rules, rows = batch.rules, np.repeat(np.arange(len(batch)), tries)
    replay = BatchEnv(len(rows), rules, autoreset=False, illegal="forfeit", observations=False)
    replay.reset()
    replay.tables = batch[rows].tables
    decks, moves, lengths = replay.tables["deck"], replay.tables["action"].astype(int), replay.tables["moves"].copy()
    observers = replay.tables["player"].copy() if seat is None else np.full(len(rows), seat)
    for row, table in enumerate(batch.tables):
        unseen, face_down = _unseen_places(rules, batch.action_names, table, observers[row * tries])
        for attempt, index in enumerate(range(row * tries, (row + 1) * tries)):
            places = rng.permutation(unseen).astype(int)[: max(2, len(unseen) >> attempt // 4)]
            decks[index, places] = decks[index, np.roll(places, 1)]
            moves[index, list(face_down)] = decks[index, list(face_down.values())]

    start_hands(replay.games, replay.tables, replay.tables["dealer"].astype(np.int64))
    twin, step = batch[:], replay.observe()
    for move in range(lengths.max() + 1):
        for index in np.flatnonzero((lengths == move) & (replay.tables["phase"] != OVER))[::-1]:
            twin.tables[rows[index]] = replay.tables[index]
        # Another's discard may be any card, the upcard too, so half of the tries choose it afresh.
        afresh = (replay.tables["phase"] == DISCARD) & (step.player != observers) & (rng.random(len(rows)) < 0.5)
        step = replay.step(np.where(afresh, random_actions(step.action_mask, rng), moves[:, move]))
    return twin


def _unseen_places(rules, names, table, seat):
    """The places in the deck that ``seat`` has not seen, and by move the place of each card put face down."""
    size, dealer, deck = rules.hand_size, int(table["dealer"]), table["deck"].tolist()
    holdings = [list(range(owner * size, (owner + 1) * size)) for owner in range(rules.seats)]
    upcard = [rules.seats * size] * (rules.bidding == "upcard")
    stock = list(range(rules.seats * size + 1, rules.cards))
    moves = list(zip(table["mover"].tolist(), table["action"].tolist(), strict=True))[: table["moves"]]
    visible = 4 if rules.covered else size
    if not moves and rules.bidding == "forced":
        visible = rules.first_packet
    if not moves and upcard and names[deck[upcard[0]]] == "Jk" and seat == dealer:
        visible = 0
    seen, face_down, played, giving = set(holdings[seat][:visible] + upcard), {}, [], None
    holdings[dealer] += upcard
    for move, (mover, action) in enumerate(moves):
        if names[action] == "under":
            giving = []
        if action >= names.index("pass"):
            continue
        place = next(place for place in holdings[mover] if deck[place] == action)
        holdings[mover].remove(place)
        discarding = table["discard"] >= 0 and move == table["discard_move"]
        if mover != seat and (discarding or (giving is not None and not rules.show_cards)):
            face_down[move] = place
        else:
            seen.add(place)
        if giving is None:
            played.append(place)
            continue
        giving.append(place)
        if len(giving) == 3:
            holdings[mover] += stock
            seen.update(stock if mover == seat else [])
            stock, giving = giving, None
    if rules.covered:
        tops = [owner * size + 4 + pile for owner in range(2) for pile in range(4)]
        seen.update(tops, (top + 4 for top in tops if top in played[: len(played) // 2 * 2]))
    return [place for place in range(rules.cards) if place not in seen], face_down

"""An observation holds what the layout says, in true suits and in relative ones."""

import itertools
from collections import Counter

import numpy as np
import pytest

from euchre_env import PRESETS, BatchEnv, Deal, Finished, Rules
from euchre_env.layout import OPTION_FLAGS, layout_of

from support.playing import RARE_GAMES, random_rules, scattered, varied_actions
from support.referee import SUITS, pack_of, refereed

GAMES = [*PRESETS, *RARE_GAMES]
RANDOM_GAMES = [
    pytest.param(str(random_rules(np.random.default_rng(seed))), id=f"random-{seed}") for seed in range(1000, 1012)
]


def among(choices, chosen):
    return [int(choice in chosen) for choice in choices]


def card_features(referee, seat, seats):
    rules, pack, deal = referee.rules, pack_of(referee.rules), referee.deal
    faces, hand = list(dict.fromkeys(pack)), referee.hands[seat]
    copies = [(card, pack[:place].count(card)) for place, card in enumerate(pack)]

    def held(cards):
        return [int(list(cards).count(card) > copy) for card, copy in copies]

    def chosen(phase, mover):
        return [action for kind, who, action in referee.moves if (kind, who) == (phase, mover)]

    def one_by_one(cards):
        return [bit for place in range(3) for bit in held(cards[place : place + 1])]

    # Of two identical cards, the first to fall counts as the first copy.
    plays = [(number, *play) for number, trick in enumerate([*referee.tricks, referee.trick]) for play in trick]
    gone = [card for *_, card in plays]
    fallen = [(number, who, (card, gone[:at].count(card))) for at, (number, who, card) in enumerate(plays)]

    def trick(number):
        return among(copies, [copy for when, _, copy in fallen if when == number])

    known = hand + gone + chosen("discard", seat) + [referee.upcard] * (not referee.picked_up)
    if not rules.under_repeated:
        known += [card for who in (seats if rules.show_cards else [seat]) for card in chosen("give", who)]
    piles = [(cards[4 + pile], cards[8 + pile]) for pile in range(4) for cards in deal.hands * rules.covered]
    turned = [under for top, under in piles if any(top == card for done in referee.tricks for _, card in done)]
    face_up = [top for top, _ in piles] + turned
    takers = [
        card for card in hand if referee.trick and referee.best([*referee.trick, (seat, card)]) == len(referee.trick)
    ]
    return {
        "hand": held(hand),
        "outstanding": held(list((Counter(pack) - Counter(known)).elements())),
        "upcard": among(faces, [referee.upcard]),
        "discard": among(faces, chosen("discard", seat)),
        "trick": trick(len(referee.tricks)),
        "takers": among(faces, takers),
        "played": [bit for who in seats for bit in among(copies, [copy for _, by, copy in fallen if by == who])],
        "order": [bit for number in range(rules.hand_size - 1) for bit in trick(number)],
        "packet": held(deal.hands[seat][: rules.first_packet] if rules.first_packet else referee.taken.get(seat, [])),
        "given": one_by_one(chosen("give", seat)),
        "shown": [bit for who in seats for bit in one_by_one(chosen("give", who))],
        "face_up": [bit for who in seats for bit in held(set(referee.hands[who]) & set(face_up))],
        "covering": held([top for top, _ in piles if top not in gone]),
        "piles": [bit for at in range(0, 8, 2) for bit in held(set(sum(piles[at : at + 2], ())) & set(face_up))],
        "uncovered": held(turned),
    }


def table_features(referee, seats):
    rules, suits, trick = referee.rules, SUITS.values(), referee.trick
    tricks = range(1, rules.hand_size + 1)

    def did(phases, action):
        return among(seats, [who for phase, who, what in referee.moves if phase in phases and what == action])

    won = [sum(winner in referee.team(who) for winner in referee.winners) for who in seats[: rules.sides]]
    return {
        "voids": among(itertools.product(seats, suits), referee.voids),
        "phase": among(layout_of(rules).phases, [referee.phase]),
        "dealer": among(seats, [referee.dealer]),
        "passed_upcard": did(["order"], "pass"),
        "passed": did(["name", "auction"], "pass"),
        "went_under": did(["order"], "under"),
        "bids": among([("auction", who, f"bid-{bid}") for who in seats for bid in tricks], referee.moves),
        "maker": among(seats, [referee.maker]),
        "trump": among(suits, [referee.trump]),
        "no_trump": [referee.trump == "no-trump"],
        "low_trump": [referee.trump == "low-trump"],
        "picked_up": [referee.picked_up],
        "alone": [referee.alone],
        "called_suit": among(suits, [referee.called]),
        "declined": did(["defend"], "partner"),
        "lone_defender": did(["defend"], "alone"),
        "led_suit": among(suits, [referee.suit(card) for _, card in trick[:1]]),
        "leader": among(seats, [who for who, _ in trick[:1]]),
        "winner": among(seats, [trick[referee.best(trick)][0]] if trick else []),
        "tricks": [number <= count for count in won for number in tricks[:-1]],
        "options": [getattr(rules, flag) != getattr(Rules(), flag) for flag in OPTION_FLAGS],
    }


def score_features(rules, table, seats):
    sides = [seat % rules.sides for seat in seats[: rules.sides]]
    points = table["score"][sides].tolist()
    needed = [(rules.target or max(points) + 1) - score for score in points]
    return {
        "close": [need == gap for need in needed for gap in (1, 2, 3, 4)],
        "points": np.clip(points, 0, 255).tolist(),
        "needed": np.clip(needed, 0, 255).tolist(),
        "games": table["games"][sides].tolist(),
        "deals_left": [rules.deals - table["hand_number"] if rules.deals else 0],
    }


def in_mid_match(rules, tables):
    """Scattered positions, later positions of the same matches, and some hands that are over."""
    rng, batch = np.random.default_rng(1), scattered(rules, tables, episode="match")
    yield batch[:]
    step = batch.observe()
    for _ in range(150):
        step = batch.step(varied_actions(batch, step.action_mask, rng))
    yield batch[:]
    batch.tables = batch.finished().tables
    yield batch[:4]


@pytest.mark.parametrize("rules", GAMES + RANDOM_GAMES)
def test_each_feature_and_the_situation_hold_what_they_say(rules):
    for number, batch in enumerate(in_mid_match(rules, 16)):
        game, referees = batch.rules, refereed(batch)
        for row, referee in enumerate(referees):
            seat = referee.player if row % 2 else (row // 2 + number) % game.seats
            seats, view = [(seat + step) % game.seats for step in range(game.seats)], batch.view(seat=seat, rows=row)
            expected = card_features(referee, seat, seats) | table_features(referee, seats)
            expected |= score_features(game, batch.tables[row], seats)
            observation = view.observation()[0].tolist()
            for feature in batch.layout.features:
                assert observation[feature.columns] == expected[feature.name], (feature.name, seat, referee.moves)

            seen = view.situation()
            assert sorted(seen.hand) == sorted(referee.hands[seat])
            assert (seen.phase, seen.trump, seen.maker) == (referee.phase, referee.trump, referee.maker)
            assert (seen.tricks, seen.trick) == (tuple(map(tuple, referee.tricks)), tuple(referee.trick))
            assert set(seen.sitting_out) == referee.out
            assert set(seen.legal) == (referee.legal if seat == referee.player else set())
            secret = ["discard"] + ["give"] * (not game.show_cards)
            moves = [(kind, by, "??" if kind in secret and by != seat else move) for kind, by, move in referee.moves]
            assert list(seen.bids) == [move[1:] for move in moves if move[0] != "play"]
            names, (movers, tokens) = (*batch.action_names, "??"), view.history()
            history = [(by, names[token]) for by, token in zip(movers[0], tokens[0], strict=True) if token >= 0]
            assert history == [move[1:] for move in moves]


@pytest.mark.parametrize("relative_suits", [False, True])
@pytest.mark.parametrize("rules", GAMES + RANDOM_GAMES)
def test_every_byte_of_a_step_is_written_and_none_beyond(rules, relative_suits):
    batch, rng = BatchEnv(9, rules, relative_suits=relative_suits), np.random.default_rng(0)
    step = batch.reset()
    for _ in range(40):
        actions = varied_actions(batch, step.action_mask, rng)
        dirty = [np.full(array.nbytes, 0xAB, np.uint8).view(array.dtype).reshape(array.shape) for array in step]
        written = batch[:-1].step(actions[:-1], out=step._make(array[:-1] for array in dirty))
        step = batch.step(actions)
        assert [array.tobytes() for array in written] == [array[:-1].tobytes() for array in step]
        assert {byte for array in dirty for byte in array[-1:].tobytes()} == {0xAB}


@pytest.mark.parametrize("rules", GAMES)
def test_no_feature_is_constant_where_its_rule_is_on(rules):
    batch, rng = BatchEnv(256, rules, "match"), np.random.default_rng(0)
    step, game = batch.reset(), batch.rules
    varies, first = False, step.observation[0]
    for _ in range(400):
        step = batch.step(varied_actions(batch, step.action_mask, rng))
        varies |= (step.observation != first).any(axis=0)
    off = {"options": True, "alone": not game.loners, "games": game.games_to_win == 1, "deals_left": not game.deals}
    constant = {feature.name for feature in batch.layout.features if not varies[feature.columns].any()}
    assert constant == {name for name, is_off in off.items() if is_off}
    assert varies[batch.layout["hand"].columns].all()


def test_the_four_hand_games_share_a_layout_and_flag_their_options():
    names = ["standard", "columbus", "openspiel", "michigan", "canadian"]
    assert len({layout_of(Rules.preset(name)) for name in names}) == 1
    columns = layout_of(Rules())["options"].columns
    assert len({BatchEnv(1, name).reset().observation[0, columns].tobytes() for name in names}) == len(names)


@pytest.mark.parametrize("rules", GAMES)
def test_relative_suits_play_the_same_game(rules):
    true, relative = (BatchEnv(32, rules, "match", relative_suits=switch) for switch in (False, True))
    step, shown, rng = true.reset(), relative.reset(), np.random.default_rng(0)
    for _ in range(80):
        view = true.view()
        assert all(map(np.array_equal, view.relative(), shown[:2]))
        assert (shown.action_mask.sum(axis=1) == step.action_mask.sum(axis=1)).all()
        assert (shown.observation.sum(axis=1) == step.observation.sum(axis=1)).all()
        actions = varied_actions(relative, shown.action_mask, rng)
        step, shown = true.step(view.from_relative(actions)), relative.step(actions)
        assert all(map(np.array_equal, step[2:], shown[2:]))
    assert true.tables.tobytes() == relative.tables.tobytes()


@pytest.mark.parametrize("letters", ["hscd", "chds", "dsch"])
@pytest.mark.parametrize("rules", ["standard", "british", "six-hand", "call-ace-5", "two-hand-bid", RARE_GAMES[2]])
def test_relative_suits_do_not_notice_a_relabelling_that_keeps_the_colours_together(rules, letters):
    batch, rng = BatchEnv(24, rules, autoreset=False), np.random.default_rng(0)
    step, names, twin = batch.reset(), batch.action_names, BatchEnv(24, rules, autoreset=False)
    renamed = {card: card[0] + letters["cdhs".index(card[1])] for card in pack_of(batch.rules) if card != "Jk"}
    renamed |= {SUITS[old]: SUITS[new] for old, new in zip("cdhs", letters, strict=True)}
    ids = np.array([names.index(renamed.get(name, name)) for name in names])
    twin.reset(
        [
            Deal(d.dealer, [map(renamed.get, hand, hand) for hand in d.hands], renamed.get(d.upcard, d.upcard))
            for d in map(Finished(batch.rules, batch.tables).deal, range(24))
        ]
    )
    compared = 0
    while not step.terminated.all():
        (ours, our_mask), (theirs, their_mask) = batch.view().relative(), twin.view().relative()
        # The suits need something to be counted from, and the two off-colour ones something to tell them apart.
        seen = [batch.view().situation(row) for row in range(24)]
        anchored = np.array([s.trump in SUITS.values() or s.upcard not in (None, "Jk") for s in seen])
        hand = ours[:, batch.layout["hand"].start :][:, : batch.rules.deck].reshape(24, -1, 4)
        rows = anchored & (hand[:, :, 1] != hand[:, :, 2]).any(axis=1)
        assert np.array_equal(ours[rows], theirs[rows])
        assert np.array_equal(our_mask[rows], their_mask[rows])
        compared += rows.sum()
        actions = varied_actions(batch, step.action_mask, rng)
        step = batch.step(actions)
        twin.step(ids[actions])
    assert compared > 100

"""What must hold in every game: all the presets, some rare games, and rules drawn at random."""

import copy
import pickle
from collections import Counter

import numpy as np
import pytest

from euchre_env import PRESETS, BatchEnv, Rules
from euchre_env.engine.table import AUCTION, GIVE, MAX_MOVES, NAME
from euchre_env.render import render_text

from support.playing import OPTION_VALUES, RARE_GAMES, random_rules, reshuffled, scattered, varied_actions
from support.referee import pack_of, refereed

RANDOM_GAMES = [str(random_rules(np.random.default_rng(seed))) for seed in range(400)]
QUICK = 30
every_game = pytest.mark.parametrize(
    "rules",
    [
        *(pytest.param(game, id=game) for game in PRESETS),
        *(pytest.param(game, id=f"rare-{number}") for number, game in enumerate(RARE_GAMES)),
        *(
            pytest.param(game, id=f"random-{seed}", marks=[pytest.mark.slow] * (seed >= QUICK))
            for seed, game in enumerate(RANDOM_GAMES)
        ),
    ],
    indirect=True,
)


@pytest.fixture
def rules(request):
    return Rules.preset(request.param)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_the_games_tried_vary_every_option():
    assert OPTION_VALUES.keys() == Rules.model_fields.keys()
    games = [Rules.preset(game) for game in (*PRESETS, *RARE_GAMES, *RANDOM_GAMES[:QUICK])]
    assert [name for name in OPTION_VALUES if len({getattr(game, name) for game in games}) == 1] == []


@every_game
def test_every_move_and_score_agrees_with_the_referee(rules, rng):
    batch = BatchEnv(48, rules, autoreset=False)
    step = batch.reset()
    referees, names, rewards = refereed(batch), np.array(batch.action_names), 0
    while not step.terminated.all():
        actions = varied_actions(batch, step.action_mask, rng)
        for row, referee in enumerate(referees):
            assert set(names[step.action_mask[row]]) == referee.legal, (referee.deal, referee.moves)
            assert step.terminated[row] == (referee.phase == "over")
            if referee.legal:
                assert step.player[row] == referee.player
                referee.move(str(names[actions[row]]))
        step = batch.step(actions)
        rewards += step.rewards

    finished, points = batch.finished(), np.array([referee.points for referee in referees])
    assert finished.points.tolist() == points.tolist()
    assert finished.euchred.tolist() == [referee.euchred for referee in referees]
    assert finished.tricks.tolist() == [[r.winners.count(seat) for seat in range(rules.seats)] for r in referees]
    assert [set(np.flatnonzero(makers)) for makers in finished.makers] == [r.makers for r in referees]
    assert finished.plays == [tuple(map(tuple, r.tricks)) for r in referees]
    assert finished.bids == [tuple(move[1:] for move in r.moves if move[0] != "play") for r in referees]
    ahead = points - (points.sum(axis=1, keepdims=True) - points) / (rules.sides - 1)
    assert rewards == pytest.approx(ahead[:, np.arange(rules.seats) % rules.sides])


@every_game
def test_cards_are_conserved(rules):
    batch, faces = scattered(rules), pack_of(rules)
    planes = batch.view(reveal=True, seat=0).hidden_cards().reshape(len(batch), rules.seats + 1, rules.cards)
    for places, referee in zip(planes, refereed(batch), strict=True):
        *hands, buried = (Counter(faces[card] for card in np.flatnonzero(place)) for place in places)
        played = Counter(action for phase, _, action in referee.moves if phase == "play")
        assert sum(hands, buried + played) == Counter(faces)
        for hand, visible, dealt in zip(hands, referee.hands, referee.deal.hands, strict=True):
            partly_unseen = rules.covered or (referee.trump is None and not rules.going_under)
            if partly_unseen or (referee.upcard == "Jk" and referee.trump is None):
                assert hand == Counter(dealt) - played
            else:
                assert hand == Counter(visible)


@every_game
def test_every_match_ends_and_always_has_a_legal_action(rules, rng):
    rules = rules.replace(max_hands=min(rules.max_hands, 25))
    batch = BatchEnv(16, rules, "match", autoreset=False)
    step, hands, paid = batch.reset(), 0, 0
    for _ in range(rules.max_hands * MAX_MOVES):
        over = step.terminated | step.truncated
        assert (step.action_mask.any(axis=1) != over).all()
        if over.all():
            break
        step = batch.step(varied_actions(batch, step.action_mask, rng))
        assert not step.rewards[~(step.terminated & step.hand_over)].any()
        hands, paid = hands + step.hand_over, paid + step.rewards
    assert (step.terminated != step.truncated).all()
    assert (hands <= rules.max_hands).all()
    assert (hands[step.truncated] == rules.max_hands).all()
    winners = batch.finished().winners[:, np.arange(rules.seats) % rules.sides]
    assert (winners.any(axis=1) == step.terminated).all()
    if rules.money:
        assert paid.sum(axis=1) == pytest.approx(0, abs=1e-3)
    else:
        decided = step.terminated & ~winners.all(axis=1)
        assert (paid == np.where(winners, 1, -1) * decided[:, None]).all()


def slowest_actions(batch, mask):
    """The actions that draw a hand out: go under, pass until the last chance, bid low, and never play alone."""
    view, names = batch.view(), np.array(batch.action_names)
    liking = np.tile(2.0 + 3 * (names == "under") - (names == "alone"), (len(batch), 1))
    must_call = (view.phase == AUCTION) | ((view.phase == NAME) & (view.player == batch.tables["dealer"]))
    liking[:, names == "pass"] = np.where(must_call, 1, 3)[:, None]
    return (mask * liking).argmax(axis=1)


@every_game
def test_the_history_has_room_for_the_longest_hand(rules):
    batch = BatchEnv(48, rules, autoreset=False)
    step, made = batch.reset(), [[] for _ in range(48)]
    while not step.terminated.all():
        actions = slowest_actions(batch, step.action_mask)
        for row in np.flatnonzero(~step.terminated):
            made[row].append((int(step.player[row]), batch.action_names[actions[row]]))
        step = batch.step(actions)
    for table, moves in zip(batch.tables, made, strict=True):
        recorded = zip(table["mover"][: table["moves"]], table["action"][: table["moves"]], strict=True)
        assert [(seat, batch.action_names[action]) for seat, action in recorded] == moves

    # A swap is four moves. Few deals let every player make one, so the most that the rules allow are added on.
    longest = max(len(moves) - 4 * sum(action == "under" for _, action in moves) for moves in made)
    most_swaps = rules.going_under * (rules.seats if rules.under_repeated else 1)
    assert rules.seats * rules.hand_size < longest <= MAX_MOVES - 4 * most_swaps
    bidding = {
        "upcard": 2 * rules.seats,
        "call": rules.seats,
        "auction": rules.hand_size - rules.min_bid + 3,
        "forced": 1,
    }
    declarations = rules.loners + (rules.teams == "call-ace") + (rules.defend_alone == "always") * rules.seats // 2
    assert longest == bidding[rules.bidding] + declarations + rules.seats * rules.hand_size


def all_that_is_shown(view):
    situations = [view.situation(row) for row in range(0, len(view), 4)]
    arrays = (view.tables, view.observation(), view.action_mask, *view.relative(), *view.history(), view.score)
    return [array.tobytes() for array in arrays], situations, [render_text(seen) for seen in situations]


@every_game
def test_unseen_cards_change_nothing_that_a_seat_is_shown(rules, rng):
    batch = scattered(rules, 24, episode="match")
    for seat in range(rules.seats):
        twin = reshuffled(batch, rng, seat, tries=16)
        assert (twin.tables["deck"] != batch.tables["deck"]).any(axis=1).mean() > 0.5
        assert all_that_is_shown(twin.view(seat=seat)) == all_that_is_shown(batch.view(seat=seat))
        on_turn = batch.view().player == seat
        assert (batch.view(seat=seat).action_mask.any(axis=1) == on_turn).all()
        # The environments encode the whole table, not a view of it.
        whole = twin.view(reveal=True, seat=seat)
        assert np.array_equal(whole.observation(), batch.view(seat=seat).observation())
        assert np.array_equal(whole.relative()[0], batch.view(seat=seat).relative()[0])
        assert all(map(np.array_equal, twin[on_turn].observe(), batch[on_turn].observe()))


@every_game
def test_different_histories_give_different_observations(rules, rng):
    """Many tables play the same few deals, so that their histories differ by little."""
    batch = BatchEnv(192, rules, autoreset=False)
    step, histories = batch.reset(episodes=np.arange(192) // 48), {}
    while not step.terminated.all():
        step = batch.step(varied_actions(batch, step.action_mask, rng))
        for seat in range(rules.seats):
            view = batch.view(seat=seat)
            moves, observations = np.hstack(view.history()).astype(np.int8), view.observation()
            # To the others a swap is one event, however far its three choices have got.
            for row in np.flatnonzero((view.phase != GIVE) | (view.player == seat)).tolist():
                history = moves[row].tobytes()
                assert histories.setdefault((row // 48, seat, observations[row].tobytes()), history) == history


@every_game
def test_a_copy_in_mid_hand_goes_on_identically(rules, rng):
    batch = scattered(rules.replace(max_hands=max(2, rules.deals or 0, rules.games_to_win)), 8, episode="match")
    twins = [copy.deepcopy(batch), pickle.loads(pickle.dumps(batch)), batch[:]]
    step, episodes = batch.observe(), 0
    while np.min(episodes) < 2:
        actions = varied_actions(batch, step.action_mask, rng)
        step = batch.step(actions)
        episodes += step.terminated | step.truncated
        for twin in twins:
            assert [array.tobytes() for array in twin.step(actions)] == [array.tobytes() for array in step]


@every_game
def test_rules_read_back_from_their_text(rules):
    assert Rules.preset(str(rules)) == rules == Rules.of(rules.model_dump()) == pickle.loads(pickle.dumps(rules))

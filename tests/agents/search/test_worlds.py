"""The world sampler, against brute force through the engine."""

from collections import Counter

import numpy as np
import pytest
from scipy.stats import chi2_contingency, chisquare

from euchre_env import PRESETS, BatchEnv, Deal, agents
from euchre_env.agents.search.worlds import MAX_WORLDS, sample_worlds
from euchre_env.engine.table import HAND_BYTES, NONE, OVER, PLAY
from euchre_env.errors import EuchreError
from euchre_env.state.finished import Finished
from euchre_env.state.view import view_of

from support.enumerating import every_world, identities
from support.playing import play, random_actions

UNDER = "standard:going_under=true"
REPEATED = "going_under=true,under_queens=true,under_repeated=true"
SMALL_UNDER = f"standard:deck=20,hand_size=4,{REPEATED}"
TWO_UNDER = f"two-hand:deck=20,hand_size=8,{REPEATED}"
SMALL_TWINS = "two-hand:deck=48,hand_size=3"
OPTIONS = [
    "standard:may_discard_upcard=true,no_trump=true,low_trump=true,defend_alone=always",
    "standard:trump_lead=true,loner_lead=loner_left",
    UNDER,
    f"{UNDER},show_cards=true,under_repeated=true",
    f"michigan:{REPEATED},may_discard_upcard=true",
    f"columbus:{REPEATED}",
    f"call-ace-6:deck=28,hand_size=4,{REPEATED}",
    f"cutthroat-3:joker=true,hand_size=7,{REPEATED}",
    "six-hand:may_discard_upcard=true,dealer_needs_trump=true",
    "six-hand:hand_size=7",
    "saarland-32:deck=48,hand_size=12",
    "saarland-32:deck=48,seats=6",
    "two-hand-call:trump_lead=true,low_trump=true",
]


def hands_in_play(rules, tables, seed=0, **options):
    """Yield a batch before each move of one hand and after the last. Players go under whenever they may."""
    rng = np.random.default_rng(seed)
    batch = BatchEnv(tables, rules, seed=seed, autoreset=False, observations=False, **options)
    step, keen = batch.reset(), np.array([name == "under" for name in batch.action_names])
    while not step.terminated.all():
        yield batch
        step = batch.step(random_actions(step.action_mask * (1 + keen), rng))
    yield batch


def cards_left(rules, tables):
    left = (rules.hand_size - tables["trick"]) * tables["active"] - tables["in_trick"]
    return np.where((tables["phase"] == PLAY) & (tables["sitting_out"] == 0), left, NONE)


def swaps(tables):
    return np.bitwise_count(tables["went_under"])


def mover_swapped(tables):
    return tables["went_under"] >> tables["player"] & 1 == 1


def dealer_swapped(tables):
    return (tables["went_under"] >> tables["dealer"] & 1 == 1) & tables["picked_up"]


def hidden_discard(tables):
    return tables["picked_up"] & (tables["player"] != tables["dealer"])


def dealer_took_it(tables):
    return hidden_discard(tables) & (tables["maker"] == tables["dealer"])


def own_discard(tables):
    return tables["picked_up"] & (tables["player"] == tables["dealer"])


def anything(tables):
    return np.ones(len(tables), bool)


LATE_POSITIONS = {
    "voids": ("standard", 6, lambda tables: ~tables["picked_up"]),
    "hidden discard": ("standard", 5, hidden_discard),
    "own discard": ("standard", 5, own_discard),
    "upcard may be discarded": ("standard:may_discard_upcard=true", 4, hidden_discard),
    "michigan": ("michigan", 4, dealer_took_it),
    "joker": ("british", 4, lambda tables: tables["upcard"] == 24),
    "call-ace": ("call-ace-5", 5, hidden_discard),
    "six seats": ("hunsrueck", 6, hidden_discard),
    "saarland": ("saarland-20", 10, anything),
    "forced trump lead": ("two-hand:deck=20,hand_size=3,trump_lead=true", 5, lambda tables: tables["voids"] != 0),
    "covered cards": ("two-hand-bid", 9, anything),
    "twins": (SMALL_TWINS, 3, lambda tables: ~tables["picked_up"]),
    "twins and a discard": (SMALL_TWINS, 4, hidden_discard),
    "twin of a discarded upcard": (f"{SMALL_TWINS},may_discard_upcard=true", 4, hidden_discard),
    "twins at six seats": ("six-hand:hand_size=7", 4, hidden_discard),
    "hidden swap": (UNDER, 2, lambda tables: (swaps(tables) == 1) & ~mover_swapped(tables)),
    "own swap": (UNDER, 6, mover_swapped),
    "shown swap": (f"{UNDER},show_cards=true", 3, lambda tables: (swaps(tables) == 1) & ~mover_swapped(tables)),
    "dealer swapped": (SMALL_UNDER, 3, lambda t: dealer_swapped(t) & hidden_discard(t) & (swaps(t) == 1)),
    "own and hidden swaps": (TWO_UNDER, 2, lambda t: (swaps(t) == 2) & hidden_discard(t)),
    "dealer's own swap": (TWO_UNDER, 2, lambda t: (swaps(t) == 2) & own_discard(t)),
    "two shown swaps": (f"{TWO_UNDER},show_cards=true", 4, lambda t: (swaps(t) == 2) & hidden_discard(t)),
}


def assert_uniform(positions):
    """One chi-square test over some ``(one-table batch, seat)`` pairs."""
    observed, expected = [], []
    for batch, seat in positions:
        exact = every_world(batch, seat)
        total, draws = sum(exact.values()), max(20 * len(exact), 4000)
        drawn = Counter(identities(batch.rules, sample_worlds(batch.view(seat=seat), draws, key=1)[0]))
        assert drawn.keys() <= exact.keys()
        observed += [drawn[world] for world in exact]
        expected += [draws * orders / total for orders in exact.values()]
    assert len(observed) > 2 * len(positions), "these positions leave nothing to chance"
    assert chisquare(observed, expected, ddof=len(positions) - 1).pvalue > 1e-4


def late_positions(name, wanted_count):
    rules, left, wanted = LATE_POSITIONS[name]
    found = []
    for batch in hands_in_play(rules, 4000):
        rows = np.flatnonzero((cards_left(batch.rules, batch.tables) == left) & wanted(batch.tables))
        found += [(batch[row], int(batch.tables["player"][row])) for row in rows[:wanted_count]]
        if len(found) >= wanted_count:
            break
    assert len(found) >= 3
    return found[:wanted_count]


@pytest.mark.parametrize("name", LATE_POSITIONS)
def test_worlds_are_uniform_over_a_full_enumeration(name):
    assert_uniform(late_positions(name, 3))


@pytest.mark.slow
@pytest.mark.parametrize("name", LATE_POSITIONS)
def test_worlds_are_uniform_in_many_late_positions(name):
    assert_uniform(late_positions(name, 20))


@pytest.mark.parametrize("may_discard", ["true", "false"])
@pytest.mark.parametrize("moves", ["hearts", "hearts 9c", "hearts 9c As Ah", "hearts 9c Kh Ah", "hearts 9c As Td"])
def test_the_upcards_twin_is_counted_once(may_discard, moves):
    deal = Deal(dealer=1, hands=["As Kh", "9c Td"], upcard="Ah")
    batch, _ = play(f"two-hand:deck=48,hand_size=2,may_discard_upcard={may_discard}", deal, moves)
    assert_uniform([(batch, 0)])


@pytest.mark.parametrize("moves", ["under", "under Tc", "under Tc Td", "under Tc Td Th"])
def test_a_swap_in_progress_is_uniform(moves):
    deal = Deal(dealer=1, hands=["Tc Td Th Ts Qc Qd Qh As", "Jc Jd Jh Js Kc Kd Kh Ks"], upcard="Ac")
    batch, _ = play(TWO_UNDER, deal, moves)
    assert_uniform([(batch, 1)])


@pytest.mark.slow
@pytest.mark.parametrize("calls", ["pass pass spades partner Ks", "pass pass pass diamonds partner"])
def test_two_hidden_swaps_are_uniform(calls):
    deal = Deal(3, ["Tc Td Th Ac", "Qc Qd Qh Ad", "Jc Jd Jh Js", "Kc Kd Kh Ks"], upcard="As")
    batch, step = play(SMALL_UNDER, deal, f"under Tc Td Th pass under Qc Qd Qh {calls}")
    while cards_left(batch.rules, batch.tables) > 1:
        step = batch.step(step.action_mask.argmax(axis=1))
    assert_uniform([(batch, 2)])


def test_a_dealer_who_sits_out_keeps_six_cards():
    deal = Deal(dealer=3, hands=["9c Tc Jc Qc Kc", "Jh Jd Ah Kh Qh", "9s Ts Js Qs Ks", "9d Td Qd Kd Ad"], upcard="9h")
    batch, _ = play("standard", deal, "pass hearts alone 9c Jh 9s Jd Ts Tc Ah Js Jc Kh Qs Qc Qh Ks")
    assert_uniform([(batch, 0)])


@pytest.mark.parametrize(
    ("rules", "deal", "unseen"),
    [
        ("british", Deal(0, ["9c Tc Jc Qc Kc", "9d Td Jd Qd Kd", "9h Th Jh Qh Kh", "9s Ts Js Qs Ks"], "Joker"), 24),
        ("saarland-20", Deal(3, ["Tc Jc Qc Kc Ac", "Td Jd Qd Kd Ad", "Th Jh Qh Kh Ah", "Ts Js Qs Ks As"]), 17),
    ],
)
def test_a_seats_own_cards_are_unknown_until_it_has_seen_them(rules, deal, unseen):
    batch, _ = play(rules, deal)
    last_dealt = sample_worlds(batch.view(), 5000, key=2)[0]["deck"][:, 4]
    counts = np.unique(last_dealt, return_counts=True)[1]
    assert len(counts) == unseen
    assert chisquare(counts).pvalue > 1e-4


@pytest.mark.parametrize("rules", PRESETS)
def test_at_the_first_decision_an_unseen_card_is_as_likely_in_one_pile_as_another(rules):
    view = next(hands_in_play(rules, 1)).view()
    decks = sample_worlds(view, 4000, key=4)[0]["deck"][:, : view.rules.cards]
    first = (view.seat[0] + 1) % view.rules.seats * view.rules.hand_size
    next_hand, last_dealt = (np.bincount(decks[:, slot], minlength=33) for slot in (first, -1))
    unseen = np.flatnonzero(next_hand)
    assert len(unseen) >= 8
    assert chi2_contingency([next_hand[unseen], last_dealt[unseen]]).pvalue > 1e-4


def test_any_of_another_seats_cards_may_have_come_first():
    *_, batch = hands_in_play("saarland-20", 1)
    packets = sample_worlds(batch.view(seat=0), 3000, key=3)[0]["packet"]
    counts = np.unique(packets[:, 1], return_counts=True)[1]
    assert len(counts) == 10  # three cards of five
    assert chisquare(counts).pvalue > 1e-4
    assert (packets[:, 0] == batch.tables["packet"][0, 0]).all()


@pytest.mark.parametrize("rules", [*PRESETS, *OPTIONS])
def test_every_world_looks_like_the_view_and_replays_legally(rules):
    tables = 100 if "under" in rules else 24
    for move, batch in enumerate(hands_in_play(rules, tables)):
        for view in (batch.view(), batch.view(seat=move % batch.rules.seats)):
            drawn = sample_worlds(view, 2, key=move)
            for worlds in (drawn.take(0, axis=1), drawn.take(1, axis=1)):  # unlike an index, take keeps the padding
                assert view_of(view.rules, worlds, view.seat).tables.tobytes() == view.tables.tobytes()

        if move % 5 == 4:
            worlds = worlds[:8]
            replay = BatchEnv(len(worlds), rules, autoreset=False, observations=False)
            replay.reset([Finished(view.rules, worlds).deal(row) for row in range(len(worlds))])
            for actions in worlds["action"].T[:move]:
                replay.step(actions)
            for replayed, world in zip(replay.tables, worlds, strict=True):
                assert replayed.tobytes()[:HAND_BYTES] == world.tobytes()[:HAND_BYTES]


@pytest.mark.parametrize("rules", [*PRESETS, *OPTIONS])
def test_worlds_owe_nothing_to_the_true_deal(rules):
    batch = next(batch for batch in hands_in_play(rules, 16) if batch.tables["trick"].any())
    view, cards = batch.view(), batch.rules.cards
    drawn = sample_worlds(view, 40, key=0)
    buried = drawn["deck"][:, :, cards - 1]  # the bottom of the stock, or the last card dealt
    assert (buried != buried[:, :1]).any(axis=1).mean() > 0.5

    reshuffled = view_of(view.rules, drawn.take(0, axis=1), view.seat, reveal=True)
    assert (reshuffled.tables["deck"] != batch.tables["deck"]).any()
    assert sample_worlds(reshuffled, 40, key=0).tobytes() == drawn.tobytes()


def test_three_hidden_swaps_are_found():
    hands = ["9c 9d 9h Ac Kc", "Tc Td Th Ad Kd", "Qc Qd Qh Ah Kh", "9s Ts Qs As Ks"]
    moves = "under 9c 9d 9h pass under Tc Td Th pass under Qc Qd Qh pass"
    batch, _ = play(f"standard:{REPEATED}", Deal(3, hands, "Js"), moves)
    stocks = np.unique(sample_worlds(batch.view(), 600, key=0)["stock"])
    assert len(stocks) == 21  # any three of the six nines and tens, or the queens


@pytest.mark.parametrize("shown", ["true", "false"])
def test_three_swaps_in_the_largest_pack_leave_room_to_count(shown):
    hands = ["7c Td Jc 8s 7s Kd Ks", "Qd Qc Qs 7d 8d 9d Jd", "9s Tc 9c As 7h 8h Jh", "Ts Th 9h Js Qh Kh 8c"]
    swapping = "under Qd Qc Qs pass under 9s Tc 9c pass under Ts Th 9h"
    rules = f"standard:deck=32,hand_size=7,may_discard_upcard=true,{REPEATED},show_cards={shown}"
    batch, _ = play(rules, Deal(0, hands, "Ad"), f"{swapping} diamonds alone 7s As Js 8s 7h Qh Td")
    for seat in range(4):
        view = batch.view(seat=seat)
        assert (agents.worlds(view, 20).view(seat=seat).observation() == view.observation()).all()


def test_worlds_keep_the_score_and_a_forfeit():
    deal = Deal(3, ["9c Tc Jc Qc Kc", "9d Td Jd Qd Kd", "9h Th Jh Qh Kh", "9s Ts Js Qs Ks"], "Ah", score=(9, 6))
    batch, _ = play("standard", deal, "hearts partner 9s As", illegal="forfeit")
    worlds = agents.worlds(batch.view(), 5)
    assert (worlds.tables["phase"] == OVER).all()
    assert (worlds.finished().score == (9, 6)).all()
    assert (worlds.finished().points == batch.finished().points).all()


def test_a_rows_worlds_depend_on_nothing_else():
    view = next(batch for batch in hands_in_play("six-hand", 40) if batch.tables["trick"].any()).view()
    drawn = sample_worlds(view, 64, key=7)
    assert sample_worlds(view, 64, key=7, threads=3).tobytes() == drawn.tobytes()
    assert (sample_worlds(view[[31, 5]], 9, key=7) == drawn[[31, 5], :9]).all()
    assert sample_worlds(view, 64, key=8).tobytes() != drawn.tobytes()


def test_public_worlds_play_on_as_one_hand_episodes():
    batch = BatchEnv(6, episode="match")
    step, rng = batch.reset(), np.random.default_rng(0)
    for _ in range(30):
        step = batch.step(random_actions(step.action_mask, rng))
    worlds = agents.worlds(batch.view(), 50, threads=1)
    assert len(set(worlds.tables["nonce"])) == len(worlds) == 300
    assert (worlds.observe().observation == step.observation.repeat(50, axis=0)).all()

    agent, rewards = agents.load("random"), 0
    for _ in range(40):
        step = worlds.step(agent.act(worlds.view()))
        rewards = rewards + step.rewards[:, 0]
    assert step.terminated.all()
    assert (rewards == worlds.finished().points @ (1, -1)).all()
    assert agents.worlds(batch.view(), 50, seed=1).tables["deck"].tobytes() != worlds.tables["deck"].tobytes()


def test_bad_requests_are_refused():
    batch = BatchEnv(4)
    batch.reset()
    for count in (0, 2.5, True, MAX_WORLDS + 1):
        with pytest.raises(EuchreError, match="number of worlds"):
            agents.worlds(batch.view(), count)
    with pytest.raises(EuchreError, match="over the limit"):
        agents.worlds(batch.view(), MAX_WORLDS // 2)
    with pytest.raises(EuchreError, match="for a View"):
        agents.worlds(batch, 5)
    with pytest.raises(EuchreError, match="no rows"):
        agents.worlds(batch.view()[:0], 5)


@pytest.mark.parametrize("field", ["voids", "action"])
def test_an_impossible_view_is_refused_rather_than_searched_for_ever(field):
    view = next(batch for batch in hands_in_play("two-hand:hand_size=2", 1) if batch.tables["moves"].all()).view()
    view.tables[field] = 0xFFFF if field == "voids" else 0
    with pytest.raises(EuchreError, match="found no deal"):
        sample_worlds(view, 1, key=0)

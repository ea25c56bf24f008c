"""`BatchEnv`: seeds, set deals, illegal actions, and its ways of stepping."""

import hashlib
import os
import pickle
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import chisquare

from euchre_env import PRESETS, BatchEnv, Deal, Finished, IllegalActionError
from euchre_env.engine.episodes import step_tables

from support.paths import ROOT
from support.playing import play, positions, random_actions, scattered, sweep_deal, varied_actions
from support.worked import DEAL, WORKED, follow

every_preset = pytest.mark.parametrize("preset", PRESETS)


def dealt(batch):
    return Finished(batch.rules, batch.tables)


def same(step, other):
    return all(map(np.array_equal, step, other))


def fingerprint(preset, tables=8, **options):
    digest = hashlib.sha256()
    for _, step in positions(preset, tables, steps=70, episode="match", **options):
        digest.update(b"".join(array.tobytes() for array in step))
    return digest.hexdigest()


def test_a_seed_gives_the_same_run_in_another_process():
    code = "import test_batch as t; print(*map(t.fingerprint, t.PRESETS))"
    environment = os.environ | {"PYTHONHASHSEED": "1", "PYTHONPATH": f"{Path(__file__).parent}{os.pathsep}{ROOT}/tests"}
    there = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True, check=True)
    random.seed(1)
    np.random.seed(1)
    assert there.stdout.split() == [fingerprint(preset) for preset in PRESETS]


@every_preset
def test_threads_change_nothing(preset):
    one, three = (BatchEnv(3100, preset, threads=threads) for threads in (1, 3))
    step, _ = one.reset(), three.reset()
    for _ in range(45):
        actions = step.action_mask.argmax(axis=1)
        step = one.step(actions)
        assert same(step, three.step(actions))


@every_preset
def test_an_episode_is_the_same_in_a_batch_of_any_size(preset):
    def episodes(size):
        batch, hands = BatchEnv(size, preset + ":max_hands=2", "match"), {}
        step = batch.reset()
        while batch.tables["episode"].min() < 6:
            step = batch.step(step.action_mask.argmax(axis=1))
            finished = batch.finished(step.hand_over)
            for row, table in enumerate(finished.tables):
                hands[table["episode"], table["hand_number"]] = finished.deal(row)
        return {key: deal for key, deal in hands.items() if key[0] < 6}

    assert episodes(1) == episodes(4) == episodes(6)


def test_the_deals_of_a_seed_are_pinned():
    """Published results name a seed, so its deals must never change."""
    batch = BatchEnv(1, seed=0)
    batch.reset()
    hands = ["Jc Qh Qd Td Th", "Kh 9d Ah Qs Ac", "9h Kc 9s Ad Ts", "Jh Jd Kd As Tc"]
    assert dealt(batch).deal() == Deal(3, hands, "Ks", (0, 0))


def test_seeds_purposes_and_resets_deal_differently_and_a_seeded_reset_starts_over():
    def cards(batch, **options):
        batch.reset(**options)
        return dealt(batch).cards.tobytes()

    batch = BatchEnv(2, seed=0)
    first = cards(batch)
    others = [BatchEnv(2, seed=1), BatchEnv(2, seed=2**64 - 1), BatchEnv(2, purpose="reporting"), batch]
    assert len({first, *map(cards, others)}) == 5
    assert cards(batch, seed=0) == first == cards(batch, episodes=[0, 1]) == cards(others[0], seed=0)


@pytest.mark.parametrize("preset", ["standard", "british", "cutthroat-5", "six-hand"])
def test_the_shuffle_and_the_first_dealer_are_uniform(preset):
    batch = BatchEnv(60_000, preset, observations=False)
    batch.reset()
    cards, decks = batch.rules.cards, batch.tables["deck"].astype(int)
    faces, dealers = decks.max() + 1, batch.tables["dealer"]
    counts = [np.bincount(decks[:, place], minlength=faces) for place in range(cards)]
    counts.append(np.bincount(decks[:, 0] * batch.rules.seats + dealers))
    counts.append(np.bincount(decks[:-1, 0] * faces + decks[1:, 0]))  # one episode says nothing of the next
    if cards == faces:
        counts.append(
            np.bincount(decks[:, 0] * faces + decks[:, 1], minlength=faces**2)[~np.eye(faces, dtype=bool).ravel()]
        )
    assert min(chisquare(count).pvalue for count in counts) > 1e-4


@every_preset
def test_any_deal_can_be_set_up_and_replayed(preset):
    *_, (batch, _) = positions(preset, 16, steps=120, episode="match")
    finished, replay = batch.finished(), BatchEnv(16, preset, autoreset=False)
    step = replay.reset([finished.deal(row) for row in range(16)])
    for actions in finished.tables["action"].T:
        step = replay.step(actions)
    assert step.terminated.all()
    for name in ("cards", "upcard", "dealer", "score", "maker", "trump", "tricks", "points"):
        assert np.array_equal(getattr(replay.finished(), name), getattr(finished, name))


def test_finished_describes_the_hand():
    hand = WORKED["columbus: the dealer sees the lead, discards to a void and ruffs"]
    batch, _ = follow(hand.preset, hand.deal, hand.script)
    finished = batch.finished()
    assert finished.deal() == Deal(3, DEAL.hands, "Kh", (0, 0))
    assert (finished.maker[0], finished.trump[0], finished.points[0].tolist()) == (2, 2, [0, 2])
    assert (finished.alone[0], finished.picked_up[0], finished.euchred[0]) == (True, True, True)
    assert finished.bids[0] == ((0, "pass"), (1, "pass"), (2, "hearts"), (2, "alone"), (3, "9d"))
    assert finished.plays[0][0] == ((1, "Ad"), (2, "Kd"), (3, "Qh"))


@pytest.mark.parametrize(
    ("title", "euchred"),
    [("two-hand-bid: six", True), ("two-hand-bid: an", False), ("two-hand-call: a", True), ("columbus: thr", False)],
)
def test_finished_knows_a_euchre(title, euchred):
    hand = next(hand for name, hand in WORKED.items() if name.startswith(title))
    assert follow(hand.preset, hand.deal, hand.script)[0].finished().euchred[0] == euchred


@every_preset
def test_an_illegal_action_changes_nothing_at_any_table(preset):
    batch, rng = scattered(preset, 32), np.random.default_rng(0)
    mask, before = batch.observe().action_mask, pickle.dumps(batch)
    for row, illegal in enumerate([*random_actions(~mask, rng)[:28], -1, mask.shape[1], 64, 2**40]):
        actions = random_actions(mask, rng)
        actions[row] = illegal
        with pytest.raises(IllegalActionError, match=f"table {row}: action {illegal} ") as error:
            batch.step(actions)
        assert all(batch.action_names[action] in str(error.value) for action in np.flatnonzero(mask[row]))
    assert pickle.dumps(batch) == before


@every_preset
def test_a_forfeit_pays_no_more_than_any_way_of_playing_on(preset):
    worst = min(step.rewards.min() for _, step in positions(preset, 512, steps=90))
    batch = scattered(preset, 32, illegal="forfeit")
    movers, step = batch.view().player, batch.step(np.full(32, -1))
    assert step.terminated.all()
    assert (step.rewards[np.arange(32), movers] <= worst).all()
    assert step.rewards.sum(axis=1) == pytest.approx(0, abs=1e-5)
    assert len(batch.finished().bids) == 32


def test_a_forfeit_gives_the_others_a_lone_march_and_in_the_auction_the_game():
    batch, _ = play("standard", DEAL, "Jh", illegal="forfeit", episode="match")
    assert batch.view().score[0].tolist() == [0, 4]
    step = play("two-hand-bid", sweep_deal("two-hand-bid", (23, 0)), "Jh", illegal="forfeit", episode="match")[1]
    assert step.rewards[0].tolist() == [-1, 1]


@every_preset
def test_skipping_forced_moves_plays_the_same_game(preset):
    plain, skipping = (BatchEnv(1, preset, "match", skip_forced=skip) for skip in (False, True))
    step, skipped, rng, forced = plain.reset(), skipping.reset(), np.random.default_rng(0), 0
    for _ in range(120):
        assert skipped.action_mask.sum() > 1
        actions = random_actions(step.action_mask, rng)
        step, skipped = plain.step(actions), skipping.step(actions)
        while step.action_mask.sum() == 1:
            step, forced = plain.step(step.action_mask.argmax(axis=1)), forced + 1
        assert same(step, skipped)
        assert same(plain.view().history(), skipping.view().history())
    assert forced


@every_preset
def test_a_finished_table_idles_without_autoreset(preset):
    batch, rng = BatchEnv(8, preset, autoreset=False), np.random.default_rng(0)
    step, endings = batch.reset(), 0
    while not step.terminated.all():
        step = batch.step(varied_actions(batch, step.action_mask, rng))
        endings += step.hand_over
    before, idle = pickle.dumps(batch), batch.step(np.arange(8) * 20 - 30)
    assert (endings == 1).all()
    assert idle.terminated.all()
    assert not any(array.any() for array in (idle.rewards, idle.hand_over, idle.action_mask))
    assert pickle.dumps(batch) == before


def test_results_are_the_callers_to_keep_unless_it_hands_them_back():
    batch = BatchEnv(4)
    first, view = batch.reset(), batch.view()
    kept, twin = [array.copy() for array in first], batch[:]
    second = batch.step(first.action_mask.argmax(axis=1))
    assert same(first, kept)
    assert np.array_equal(view.observation(), first.observation)
    assert twin.step(first.action_mask.argmax(axis=1), out=first) is first
    assert same(first, second)


def test_rows_of_a_batch_are_independent_copies_that_go_on_as_the_originals_would():
    batch, rows = scattered("standard", 6), [4, 1, 4]
    before, twin = pickle.dumps(batch), batch[rows]
    step, steps = twin.observe(), []
    for _ in range(80):
        steps.append(step := twin.step(step.action_mask.argmax(axis=1)))
    assert pickle.dumps(batch) == before
    step = batch.observe()
    for expected in steps:
        step = batch.step(step.action_mask.argmax(axis=1))
        assert same([array[rows] for array in step], expected)


def test_observations_can_be_left_out():
    for (_, full), (_, bare) in zip(positions("standard"), positions("standard", observations=False), strict=True):
        assert bare.observation.shape == (64, 0)
        assert same(full[1:], bare[1:])


def test_read_only_arrays_are_accepted_without_compiling_again():
    batch, buffers = BatchEnv(4), []
    actions = batch.reset().action_mask.argmax(axis=1)
    pickled = pickle.dumps(batch, protocol=5, buffer_callback=buffers.append)
    twin = pickle.loads(pickled, buffers=[bytes(buffer.raw()) for buffer in buffers])
    assert same(batch.step(actions), twin.step(np.frombuffer(actions.tobytes(), np.int64)))
    assert len(step_tables.signatures) == 1

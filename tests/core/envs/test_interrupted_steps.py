"""Ctrl-C in a step or a reset, and then the same call again."""

import copy
import pickle
import signal

import numpy as np
import pytest

from euchre_env import PRESETS, BatchEnv, EuchreError, agents
from euchre_env.agents.envs import hosted_tables as hosting
from euchre_env.envs import batch as batch_module

from support.playing import RARE_GAMES, random_actions, scattered, varied_actions


def same(step, other):
    return all(map(np.array_equal, step, other))


def interrupt(work, name, calls=1, owner=batch_module):
    """Ctrl-C as Python delivers it: just after a call to compiled code returns."""
    function, made = getattr(owner, name), []

    def pressed(*arguments):
        made.append(function(*arguments))
        if len(made) >= calls:
            raise KeyboardInterrupt
        return made[-1]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(owner, name, pressed)
        with pytest.raises(KeyboardInterrupt):
            work()


@pytest.mark.parametrize("rules", [*PRESETS, *RARE_GAMES])
@pytest.mark.parametrize(
    "options",
    [{}, {"episode": "match", "skip_forced": True, "relative_suits": True}, {"autoreset": False, "illegal": "forfeit"}],
    ids=str,
)
def test_an_interrupted_step_moves_no_table(rules, options):
    batch, rng = BatchEnv(16, rules, **options), np.random.default_rng(0)
    step, twin = batch.reset(), batch[:]
    for _ in range(80):
        actions = varied_actions(batch, step.action_mask, rng)
        if "illegal" in options:
            actions[rng.random(16) < 0.02] = -1
        interrupt(lambda actions=actions: batch.step(actions), "step_tables")
        assert batch.tables.tobytes() == twin.tables.tobytes()
        step = batch.step(actions)
        assert same(step, twin.step(actions))
        assert batch.ended.tobytes() == twin.ended.tobytes()


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("go_on", [lambda batch: batch, copy.deepcopy, lambda batch: pickle.loads(pickle.dumps(batch))])
def test_nor_does_one_that_had_moved_only_some_parts(threads, go_on, monkeypatch):
    monkeypatch.setattr(batch_module, "_TABLES_PER_CALL", 1024)
    monkeypatch.setattr("euchre_env.util.threads._LARGEST_PIECE", 1)
    batch = BatchEnv(5000, threads=threads)
    actions, twin = batch.reset().action_mask.argmax(axis=1), batch[:]
    interrupt(lambda: batch.step(actions), "step_tables", calls=2)
    assert same(go_on(batch).step(actions), twin.step(actions))


def test_nor_does_a_second_press_while_the_step_is_taken_back():
    batch = agents.worlds(scattered("standard", 8).view(), 4)
    actions, twin = batch.observe().action_mask.argmax(axis=1), batch[:]
    interrupt(lambda: batch.step(actions), "step_tables")
    interrupt(lambda: batch.step(actions), "run_rows")
    assert same(batch.step(actions), twin.step(actions))


def test_a_real_signal_in_a_step_of_600_000_tables():
    batch = BatchEnv(600_000, observations=False)
    actions = batch.reset().action_mask.argmax(axis=1)
    batch.step(actions)  # compiles
    moves = batch.tables["moves"]

    def press(*_):
        if moves[0] == 2:
            signal.setitimer(signal.ITIMER_PROF, 0)
            raise KeyboardInterrupt

    before = signal.signal(signal.SIGPROF, press)
    signal.setitimer(signal.ITIMER_PROF, 0.001, 0.001)
    try:
        with pytest.raises(KeyboardInterrupt):
            batch.step(actions)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)
    batch.step(actions)
    assert np.unique(batch.tables["moves"]).tolist() == [2]


def test_after_an_interrupted_reset_the_next_deals_the_same_episodes():
    batch = BatchEnv(4)
    batch.reset()
    interrupt(batch.reset, "start_episodes")
    with pytest.raises(EuchreError, match="call reset"):
        batch.step([24] * 4)
    batch.reset()
    assert batch.tables["episode"].tolist() == [4, 5, 6, 7]


def test_the_vector_environment_will_not_make_an_interrupted_step_again():
    envs = agents.OneSeatVectorEnv(4)
    envs.reset(seed=0)
    actions = random_actions(envs.action_masks(), np.random.default_rng(0))
    interrupt(lambda: envs.step(actions), "observe_tables", owner=hosting)
    with pytest.raises(EuchreError, match="call reset"):
        envs.step(actions)

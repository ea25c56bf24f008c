"""Gymnasium's and PettingZoo's conventions. Each test runs on one of their own environments beside ours."""

import copy
import pickle
from functools import partial

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode, VectorEnv
from pettingzoo.utils import BaseWrapper, turn_based_aec_to_parallel

from euchre_env import BatchEnv, EuchreError, IllegalActionError, agents

from support.worked import DEAL

CARTPOLE, HOLDEM = "CartPole-v1", "classic/texas_holdem-v4"
ID, BIDDING, PLAY = OURS = [f"euchre_env/{name}-v0" for name in ("euchre", "bidding", "play")]
TABLES = 4

SINGLE = {name: partial(gymnasium.make, name) for name in (CARTPOLE, *OURS)}
NATIVE = {f"native {name}": partial(gymnasium.make_vec, name, TABLES) for name in (CARTPOLE, ID)}
AEC = {f"aec {name}": partial(pettingzoo.make, "aec", name) for name in (HOLDEM, *OURS)}
PARALLEL = {f"parallel {name}": partial(pettingzoo.make, "parallel", name) for name in OURS}
PARALLEL[f"parallel {HOLDEM}"] = lambda: turn_based_aec_to_parallel(pettingzoo.make("aec", HOLDEM))

pytestmark = pytest.mark.filterwarnings("ignore:an illegal action forfeited")


def each(makers):
    return pytest.mark.parametrize("make", makers.values(), ids=makers)


def pickled(env):
    return pickle.loads(pickle.dumps(env))


def sync(name, tables=TABLES, autoreset_mode=AutoresetMode.NEXT_STEP, **options):
    return gymnasium.make_vec(name, tables, "sync", {"autoreset_mode": autoreset_mode}, **options)


every_copy = pytest.mark.parametrize("clone", [copy.deepcopy, pickled])
every_mode = pytest.mark.parametrize("mode", AutoresetMode)
# CartPole's native form takes no mask or list of seeds, so its sync form is the model.
every_vector = each(
    {"sync CartPole": partial(sync, CARTPOLE), "sync": partial(sync, ID), "native": NATIVE[f"native {ID}"]}
)


def opening(env, **options):
    """What a reset shows."""
    if isinstance(env, gymnasium.Env | VectorEnv):
        return env.reset(**options)[0].tobytes()
    env.reset(**options)
    return b"".join(env.unwrapped.observe(agent)["observation"].tobytes() for agent in env.possible_agents)


def openings(env, **first):
    return opening(env, **first), opening(env), opening(env)


@each(SINGLE | NATIVE | AEC | PARALLEL)
@every_copy
def test_copies_of_a_new_environment_start_differently(make, clone):
    env = make()
    assert len({openings(each) for each in [clone(env) for _ in range(7)] + [env]}) == 8


@each(AEC | PARALLEL)
@every_copy
def test_in_pettingzoo_so_do_copies_of_one_that_was_reset_without_a_seed(make, clone):
    env = make()
    env.reset()
    assert len({openings(clone(env)) for _ in range(8)}) == 8


@each(SINGLE | NATIVE)
@every_copy
@pytest.mark.parametrize("seed", [None, 3])
def test_in_gymnasium_a_copy_goes_on_identically_once_it_has_been_reset(make, clone, seed):
    env = make()
    env.reset(seed=seed)
    assert openings(clone(env)) == openings(env)


@each({name: make for name, make in (AEC | PARALLEL).items() if HOLDEM not in name})  # it pickles only its arguments
@every_copy
def test_in_pettingzoo_a_seeded_copy_goes_on_identically(make, clone):
    env = make()
    env.reset(seed=3)
    assert openings(clone(env)) == openings(env)


@each(SINGLE | NATIVE | AEC | PARALLEL)
def test_a_seed_may_have_128_bits(make):
    env = make()
    assert openings(env, seed=2**127 + 1) == openings(make(), seed=2**127 + 1) != openings(env, seed=2**127 + 2)


@each(SINGLE | NATIVE)
def test_in_gymnasium_all_of_them_count(make):
    assert len({openings(make(), seed=seed) for seed in (1, 2**64 + 1, 2**127 + 1)}) == 3


@each(SINGLE | NATIVE)
def test_np_random_seed_replays_an_unseeded_run(make):
    env = make()
    assert openings(env) == openings(env, seed=env.np_random_seed) == openings(make(), seed=env.np_random_seed)


@each(SINGLE | NATIVE)
def test_a_generator_that_is_set_decides_the_episodes_until_a_seed_is_given(make):
    def under(generator, env):
        env.np_random = generator
        return openings(env)

    used = make()
    seeded = openings(used, seed=1)
    assert under(np.random.default_rng(5), used) == under(np.random.default_rng(5), make())
    assert under(copy.deepcopy(used.np_random), make()) == openings(used)
    assert under(np.random.default_rng(5), used) != under(np.random.default_rng(6), used)
    assert used.np_random_seed == -1
    assert openings(used, seed=1) == seeded


@each(NATIVE)
def test_a_generator_that_is_set_decides_the_autoresets_too(make):
    def last_observations(seed):
        envs = make()
        envs.reset(seed=0)
        envs.np_random = np.random.default_rng(seed)
        return [envs.step(np.zeros(TABLES, np.int64))[0] for _ in range(30)][-1].tobytes()

    assert last_observations(1) == last_observations(1) != last_observations(2)


@each(SINGLE | NATIVE)
@pytest.mark.parametrize("action", [999, -1])
def test_in_gymnasium_an_action_outside_the_space_raises_and_changes_nothing(make, action):
    for seed in range(12):  # in some of which the learner has no turn
        env, twin = make(), make()
        env.reset(seed=seed), twin.reset(seed=seed)
        valid = np.zeros(env.action_space.shape, np.int64)[()]
        with pytest.raises((AssertionError, IllegalActionError), match=str(action)):
            env.step(valid + action)
        assert data_equivalence(env.step(valid), twin.step(valid), exact=True)


@pytest.mark.parametrize("name", [HOLDEM, *OURS])
@pytest.mark.parametrize("action", [999, -1])
def test_in_pettingzoo_it_raises_even_where_an_illegal_action_loses(name, action):
    env = pettingzoo.make("aec", name, **{} if name == HOLDEM else {"illegal": "forfeit"})
    env.reset(seed=0)
    with pytest.raises((AssertionError, IllegalActionError)):
        env.step(action)
    assert not any(env.terminations.values())


@pytest.mark.parametrize("action", [999, 31, -2])
def test_so_does_a_batch_that_forfeits(action):
    batch = BatchEnv(2, illegal="forfeit")
    batch.reset()
    with pytest.raises(IllegalActionError, match=f"table 1: action {action} .no such action"):
        batch.step([24, action])
    assert not batch.tables["moves"].any()


class Stopping(BaseWrapper):
    """Sets some seats' flags after the first move, as a time limit would."""

    def __init__(self, env, flags, seats):
        super().__init__(env)
        self.stop = lambda: getattr(env.unwrapped, flags).update(dict.fromkeys(seats(env), True))

    def step(self, action):
        super().step(action)
        if action is not None:
            self.stop()


def steps_until_stopped(env):
    env.reset(seed=0)
    steps = []
    for agent in env.agent_iter(50):
        seen, _, terminated, truncated, _ = env.last()
        steps.append((agent, terminated or truncated))
        env.step(None if terminated or truncated else int(seen["action_mask"].argmax()))
    return steps


@each(AEC)
@pytest.mark.parametrize("flags", ["truncations", "terminations"])
def test_seats_that_a_wrapper_stops_step_with_none(make, flags):
    env = Stopping(make(), flags, lambda env: env.agents)
    assert sorted(steps_until_stopped(env)[1:]) == [(agent, True) for agent in env.possible_agents]
    assert env.agents == []


def test_if_a_wrapper_stops_one_seat_the_rest_are_truncated():
    env = Stopping(pettingzoo.make("aec", ID), "truncations", lambda env: [env.agent_selection])
    assert sorted(steps_until_stopped(env)[1:]) == [(agent, True) for agent in env.possible_agents]


@every_vector
def test_a_list_of_seeds_starts_each_table_as_a_single_environment(make):
    envs, seeds = make(), [7, 2**100, 7, 0]
    singles = [gymnasium.make(envs.spec.id) for _ in seeds]
    for given in (seeds, None, [None, 1, None, 2]):
        expected = [env.reset(seed=seed)[0] for env, seed in zip(singles, given or [None] * TABLES, strict=True)]
        assert np.array_equal(envs.reset(seed=given)[0], expected)
    assert openings(envs, seed=seeds) == openings(envs, seed=list(envs.np_random_seed))


@every_vector
@pytest.mark.parametrize("seed", [None, 9, [5, 6, 7, 8]], ids=str)
def test_a_reset_mask_leaves_the_other_tables_and_their_later_episodes_alone(make, seed):
    envs, twin, mask = make(), make(), np.array([True, False, False, True])
    before = envs.reset(seed=0)[0]
    after, infos = envs.reset(seed=seed, options={"reset_mask": mask})
    assert (before != after).any(axis=1).tolist() == mask.tolist()
    assert np.array_equal(infos.get("_action_mask", mask), mask)
    twin.reset(seed=0)
    assert np.array_equal(envs.reset()[0][~mask], twin.reset()[0][~mask])


def test_set_deals_go_only_to_the_tables_that_are_reset():
    envs = agents.OneSeatVectorEnv(2)
    set_deal, shuffled = envs.reset(options={"deals": [DEAL] * 2})[0], envs.reset(seed=0)[0]
    mixed = envs.reset(options={"deals": [DEAL] * 2, "reset_mask": np.array([False, True])})[0]
    assert np.array_equal(mixed, [shuffled[0], set_deal[1]])


@every_vector
def test_without_autoreset_an_ended_episode_must_be_reset(make):
    envs, actions = make(autoreset_mode=AutoresetMode.DISABLED, max_episode_steps=1), np.zeros(TABLES, np.int64)
    envs.reset(seed=0)
    assert envs.step(actions)[3].all()
    with pytest.raises((AssertionError, EuchreError), match="autoreset"):
        envs.step(actions)


@every_mode
@pytest.mark.parametrize(
    "options",
    [{}, {"max_episode_steps": 3}, {"episode": "match", "rules": "standard:target=3", "max_episode_steps": 14}],
    ids=str,
)
def test_with_a_seed_for_each_table_the_native_form_is_the_sync_form_step_for_step(mode, options):
    options = options | {"autoreset_mode": mode, "partner": "random", "mask_in_observation": True, "illegal": "raise"}
    both = gymnasium.make_vec(ID, TABLES, **options), sync(ID, **options)
    (seen, _), _ = (envs.reset(seed=[3, 1, 4, 1]) for envs in both)
    rng, ends = np.random.default_rng(0), np.zeros(2, int)
    for _ in range(80):
        actions = (seen["action_mask"] + rng.random(seen["action_mask"].shape)).argmax(axis=1)
        (seen, *ours, infos), (expected, *theirs, their_infos) = (envs.step(actions) for envs in both)
        assert data_equivalence(seen, expected, exact=True)
        assert all(map(np.array_equal, ours, theirs))
        assert infos.keys() == their_infos.keys()
        assert data_equivalence(list(infos.get("final_obs", ())), list(their_infos.get("final_obs", ())), exact=True)
        ends += np.sum(ours[1:], axis=1)
        # Every mode takes a mask, also for a table in mid-hand or one whose autoreset is due.
        mask = (rng.random(TABLES) < 0.03) | ((ours[1] | ours[2]) & (mode == AutoresetMode.DISABLED))
        if mask.any():
            seen, expected = (envs.reset(options={"reset_mask": mask})[0] for envs in both)
            assert data_equivalence(seen, expected, exact=True)
    assert ends[0] > 0
    assert (ends[1] > 0) == ("max_episode_steps" in options)


@pytest.mark.slow
@every_vector
@pytest.mark.parametrize("mode", [AutoresetMode.DISABLED, AutoresetMode.SAME_STEP])
def test_torchrl_wraps_the_vector_form(make, mode):
    import torch
    from torchrl.envs import GymWrapper

    torch.manual_seed(0)  # the rollout's random actions
    env = GymWrapper(make(autoreset_mode=mode), categorical_action_encoding=True)
    env.set_seed(0)
    rollout = env.rollout(200, break_when_any_done=False)
    done = rollout["next", "done"][:, :-1, 0]
    assert rollout.shape == (TABLES, 200)
    assert done.any(dim=1).all()
    went_on = (rollout["observation"][:, 1:] == rollout["next", "observation"][:, :-1]).all(dim=-1)
    assert went_on[~done].all()
    assert not went_on[done].any()

"""The PettingZoo environment."""

import copy
import pickle
from collections import Counter

import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import (
    api_test,
    parallel_api_test,
    parallel_seed_test,
    render_test,
    seed_test,
    state_test,
)

import euchre_env
from euchre_env import PRESETS, BatchEnv, IllegalActionError

from support.playing import random_actions, reshuffled
from support.worked import DEAL, WORKED

every_preset = pytest.mark.parametrize("preset", PRESETS)
# PettingZoo's advice on spaces: an observation with a mask is a dict, and a waiting seat's mask is empty.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo.test")


def choose(env, rng):
    observation, _, terminated, truncated, _ = env.last()
    return None if terminated or truncated else random_actions(observation["action_mask"][None], rng)[0]


def shown(env):
    observations = [array.tobytes() for agent in env.possible_agents for array in env.observe(agent).values()]
    return observations, env.agent_selection, env.agents.copy(), env.rewards.copy(), env.terminations.copy()


@every_preset
@pytest.mark.parametrize("episode", ["hand", "match"])
def test_pettingzoo_conformance(preset, episode):
    api_test(euchre_env.env(preset, episode), num_cycles=30)
    seed_test(lambda: euchre_env.env(preset, episode), num_cycles=20)
    parallel_api_test(euchre_env.parallel_env(preset, episode), num_cycles=60)

    def lenient(form):  # the tests below ignore masks
        return form(preset, episode, illegal="forfeit")

    state_test(lenient(euchre_env.env), lenient(euchre_env.parallel_env))
    parallel_seed_test(lambda: lenient(euchre_env.parallel_env), num_cycles=10)


@every_preset
def test_pettingzoo_render_test(preset):
    render_test(lambda render_mode: euchre_env.env(preset, render_mode=render_mode))


@every_preset
def test_the_parallel_form_takes_the_movers_action_and_pays_every_seat(preset):
    env, batch = pettingzoo.make("parallel", "euchre_env/euchre-v0", rules=preset), BatchEnv(1, preset, seed=3)
    (observations, _), step, rng = env.reset(seed=3), batch.reset(), np.random.default_rng(0)
    while env.agents:
        mover, action = f"player_{step.player[0]}", random_actions(step.action_mask, rng)[0]
        assert [agent for agent in env.agents if observations[agent]["action_mask"].any()] == [mover]
        assert observations[mover]["observation"].tobytes() == step.observation.tobytes()
        observations, rewards, terminations, _, _ = env.step(dict.fromkeys(env.agents, -1) | {mover: action})
        step = batch.step([action])
        assert list(rewards.values()) == step.rewards[0].tolist()
        assert set(terminations.values()) == {step.terminated[0]}


def test_it_is_registered():
    env = pettingzoo.make("aec", "euchre_env/euchre-v0", rules="cutthroat-3")
    env.reset(seed=0)
    assert env.agents == ["player_0", "player_1", "player_2"]


@every_preset
@pytest.mark.parametrize("episode", ["hand", "match"])
def test_it_plays_as_a_batch_does_and_both_kinds_of_reward_agree(preset, episode):
    env, batch = euchre_env.env(preset, episode), BatchEnv(1, preset, episode, seed=3, autoreset=False)
    rng = np.random.default_rng(0)
    for seed in (3, None):
        env.reset(seed=seed)
        step, from_last, from_rewards = batch.reset(), Counter(), Counter()
        for agent in env.agent_iter():
            observation, reward, terminated, truncated, _ = env.last()
            from_last[agent] += reward
            assert (terminated, truncated) == (step.terminated[0], step.truncated[0])
            if (action := choose(env, rng)) is not None:
                assert agent == f"player_{step.player[0]}"
                assert observation["observation"].tobytes() == step.observation.tobytes()
                assert observation["action_mask"].tobytes() == step.action_mask.tobytes()
                step = batch.step([action])
            env.step(action)
            from_rewards.update(env.rewards)
        assert from_last == from_rewards == Counter(dict(zip(env.possible_agents, step.rewards[0], strict=True)))


def test_a_loners_partner_is_skipped_not_terminated_and_is_paid():
    env, movers = euchre_env.env("openspiel"), set()
    env.reset(options={"deal": DEAL})
    for move in WORKED["openspiel: a lone march"].script.replace("|", "").split():
        assert not any(env.terminations.values())
        movers = set() if move == "1:alone" else movers | {env.agent_selection}
        env.step(env.action_names.index(move[2:]))
    paid = {}
    for agent in env.agent_iter():
        paid[agent] = env.last()[1]
        env.step(None)
    assert "player_3" not in movers
    assert paid == {"player_0": -4, "player_1": 4, "player_2": -4, "player_3": 4}


def test_the_cap_on_a_match_truncates_every_seat():
    env = euchre_env.env("columbus:max_hands=2", "match")
    env.reset(seed=0)
    for _ in range(16):
        env.step(env.action_names.index("pass"))
    assert all(env.truncations.values())
    assert not any([*env.terminations.values(), *env.rewards.values()])


@every_preset
def test_unseen_cards_change_nothing_that_a_seat_is_given(preset):
    env, rng = euchre_env.env(preset, render_mode="ansi"), np.random.default_rng(0)
    env.reset(seed=1)
    for move in range(12):
        seat, twin = move % env.rules.seats, copy.copy(env)
        agent, twin.batch = f"player_{seat}", reshuffled(env.batch, rng, seat)
        assert all(map(np.array_equal, twin.observe(agent).values(), env.observe(agent).values()))
        assert env.observe(agent)["action_mask"].any() == (agent == env.agent_selection)
        assert env.infos[agent] == {}
        twin.batch = reshuffled(env.batch, rng)
        assert twin.render() == env.render()
        env.step(choose(env, rng))
        if any(env.terminations.values()):
            env.reset()


@every_preset
def test_a_copy_in_mid_hand_goes_on_identically_in_later_episodes_too(preset):
    env, rng = euchre_env.env(preset), np.random.default_rng(0)
    env.reset(seed=0)
    for _ in range(3):
        env.step(choose(env, rng))
    envs = [env, copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    for _ in range(90):
        action = choose(env, rng)
        for each in envs:
            each.step(action)
            if not each.agents:
                each.reset()
        assert shown(envs[0]) == shown(envs[1]) == shown(envs[2])


@every_preset
def test_an_illegal_action_changes_nothing(preset):
    env = euchre_env.env(preset)
    env.reset(seed=0)
    before = shown(env)
    for action in [*np.flatnonzero(env.last()[0]["action_mask"] == 0), -1, 10**30]:
        with pytest.raises(IllegalActionError, match=f"action {action} "):
            env.step(action)
    assert shown(env) == before


def test_as_an_option_an_illegal_action_forfeits():
    env = euchre_env.env(illegal="forfeit")
    env.reset(options={"deal": DEAL})
    env.step(np.array(0))
    assert list(env.rewards.values()) == [-4, 4, -4, 4]


def test_rendering(capsys):
    ansi, human = (euchre_env.env(render_mode=mode) for mode in ("ansi", "human"))
    for env in (ansi, human):
        env.reset(options={"deal": DEAL})
        for name in ("hearts", "partner", "9d", "Ac"):
            env.step(env.action_names.index(name))
    assert ansi.render().splitlines() == [
        "standard | score 0-0 | seat 3 deals | upcard Kh",
        "bids     0:hearts  0:partner  3:??",
        "trump    hearts, made by seat 0",
        "trick 1  0:Ac",
        "seat 1   Jh Ah Qc Ad As",
        "play?    Qc",
    ]
    assert capsys.readouterr().out.strip().endswith(ansi.render())

"""The bidding-only and play-only PettingZoo environments."""

import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import api_test, parallel_api_test, seed_test

from euchre_env import PRESETS, BatchEnv, IllegalActionError, agents
from euchre_env.agents.evaluation.playout import play_out

from support.worked import DEAL

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo.test")


def play(env, agent, **reset):
    """One episode with ``agent`` in every seat. Returns the phases that it was asked in, and the rewards."""
    env.reset(**reset)
    phases, paid = set(), {}
    for name in env.agent_iter():
        _, paid[name], terminated, truncated, _ = env.last()
        if not (terminated or truncated):
            phases.add(env.view().situation().phase)
        env.step(None if terminated or truncated else agent.act(env.view())[0])
    return phases, [paid[name] for name in env.possible_agents]


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("name", ["euchre_env/bidding-v0", "euchre_env/play-v0"])
def test_pettingzoo_conformance(preset, name):
    api_test(pettingzoo.make("aec", name, rules=preset), num_cycles=5)
    seed_test(lambda: pettingzoo.make("aec", name, rules=preset), num_cycles=5)
    parallel_api_test(pettingzoo.make("parallel", name, rules=preset), num_cycles=20)


@pytest.mark.parametrize(
    ("rules", "episode"), [("columbus", "hand"), ("british", "hand"), ("call-ace-5", "hand"), ("standard", "match")]
)
def test_a_half_game_pays_what_the_composed_agent_wins(rules, episode):
    learner, episodes = agents.load("random", rules), 12 if episode == "hand" else 2
    for kind, spec in ((agents.BiddingEnv, "random+heuristic"), (agents.PlayEnv, "heuristic+random")):
        env, batch = kind(rules, episode=episode), BatchEnv(episodes, rules, episode, autoreset=False)
        batch.reset()
        seating = np.zeros((episodes, batch.rules.seats), int)
        expected = sum(turn.play().rewards for turn in play_out(batch, [agents.load(spec, rules)], seating))
        phases, paid = zip(*[play(env, learner, seed=None if n else 0) for n in range(episodes)], strict=True)
        assert list(paid) == expected.tolist()
        assert set().union(*phases) - {"over"} == {"play"} if kind is agents.PlayEnv else "play" not in phases[0]


def test_the_solver_pays_the_open_hand_value_of_the_contract():
    env, bidder = agents.BiddingEnv(player="solver"), agents.load("heuristic")
    for seed in range(10):
        batch = BatchEnv(1, seed=seed, autoreset=False)
        batch.reset()
        while batch.view().situation().phase != "play":
            batch.step(bidder.act(batch.view()))
        assert play(env, bidder, seed=seed)[1] == agents.solve(batch)[0].tolist()


def test_a_hand_that_is_thrown_in_takes_one_pass():
    env = agents.PlayEnv("columbus", bidder="passer")
    env.reset(seed=0)
    masks = np.array([env.observe(agent)["action_mask"] for agent in env.agents])
    assert np.argwhere(masks).tolist() == [[env.agents.index(env.agent_selection), env.action_names.index("pass")]]
    assert not any(env.terminations.values())
    env.step(env.action_names.index("pass"))
    assert all(env.terminations.values())
    assert not any(env.rewards.values())


def test_an_illegal_action_changes_nothing():
    env = agents.BiddingEnv()
    env.reset(options={"deal": DEAL})
    before = env.batch.tables.tobytes()
    with pytest.raises(IllegalActionError, match=r"action 0 \(9c\)"):
        env.step(0)
    assert env.batch.tables.tobytes() == before

"""The manual's PPO in one file."""

import subprocess
import sys

import numpy as np
import pytest
import torch

from euchre_env import BatchEnv, agents

from support.manual import file_shown

SOURCE = file_shown("ppo.py")


@pytest.mark.parametrize("gae_lambda", [0, 1])
@pytest.mark.parametrize(("rules", "episode"), [("standard", "hand"), ("cutthroat-3", "hand"), ("standard", "match")])
def test_each_return_comes_from_the_movers_own_seat(rules, episode, gae_lambda):
    """With a lambda of 1 it is the seat's reward. With 0 it is the value of the seat's next decision, if it has one."""
    exec(SOURCE, ppo := {"__name__": "ppo"})
    ppo["GAE_LAMBDA"] = gae_lambda
    torch.manual_seed(0)
    envs, replay = (BatchEnv(8, rules, episode, autoreset=False, skip_forced=True) for _ in range(2))
    network = ppo["Network"](envs.layout)
    observations, masks, actions, _, _, returns = ppo["collect"](envs, network)

    step, movers, paid = replay.reset(), [], np.zeros((8, replay.rules.seats))
    while len(tables := np.flatnonzero(replay.running)):
        moves = np.zeros(8, np.int64)
        moves[tables] = actions[len(movers) : len(movers) + len(tables)].numpy()
        movers += zip(tables, step.player[tables], strict=True)
        step = replay.step(moves)
        paid += step.rewards
    values = network(observations, masks)[1].tolist()
    expected = [
        values[movers.index(mover, row + 1)] if gae_lambda == 0 and mover in movers[row + 1 :] else paid[mover]
        for row, mover in enumerate(movers)
    ]
    assert returns.tolist() == pytest.approx(expected, abs=1e-4)


@pytest.mark.slow
def test_it_learns_to_beat_passer(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ppo.py").write_text(SOURCE, encoding="utf-8")
    done = subprocess.run([sys.executable, "ppo.py"], capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    assert agents.match("ppo.py:Player", "passer", deals=5000).ci95[0] > 0.5

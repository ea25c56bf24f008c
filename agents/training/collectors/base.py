"""What collectors share: a run's tables, its frozen agents and its rewards."""

import math

import numpy as np
import torch
from torch import nn

from euchre_env.agents.composed import ROLES
from euchre_env.agents.evaluation.call_rates import CallCounts
from euchre_env.agents.evaluation.payoffs import hand_bounds
from euchre_env.agents.specs import load, load_for
from euchre_env.agents.training.config import TrainConfig
from euchre_env.agents.user_code.agent import import_named, run_user_code
from euchre_env.engine.dealing import shuffle, start_hand
from euchre_env.engine.jit.decorators import kernel
from euchre_env.engine.table import NONE, PLAY
from euchre_env.envs.batch import BatchEnv
from euchre_env.errors import EuchreError
from euchre_env.state.finished import Finished
from euchre_env.state.view import View, view_of
from euchre_env.util.types import Array

# The fields of a table that determine its next hand. "games" counts the games that each side has won in a series.
_BETWEEN_HANDS = ("episode", "hand_number", "dealer", "score", "games")
# When a run trains on several sets of rules, each has its own range of episode numbers, and so its own deals.
_EPISODES_PER_RULE_SET = 2**48
_STANDARD_POINT_RANGE = 4  # in `standard`, a side scores from 0 to 4 points in a hand
_SMALLEST_POINT_RANGE = 2


@kernel
def _deal_again(games: Array, modes: Array, tables: Array) -> None:
    """Deal each table the hand that its fields determine. ``games`` and ``modes`` are a batch's rules and settings."""
    for row in range(len(tables)):
        shuffle(games[0], tables[row], modes[0].key)
        start_hand(games[0], tables[row], tables[row].dealer)


class Collector(nn.Module):
    """The training tables for one of a run's sets of rules, ``config.games[game]``.

    Between iterations, every table is about to start a hand. The fields that determine that hand are kept as buffers,
    so that a checkpoint includes them.
    """

    def __init__(self, config: TrainConfig, game: int, threads: int) -> None:
        super().__init__()
        self.rules = rules = config.games[game]
        self.batch = BatchEnv(
            config.tables, rules, config.episode, config.seed, threads, skip_forced=True, observations=False
        )
        self.batch.deal(episodes=game * _EPISODES_PER_RULE_SET + np.arange(config.tables))
        for name in _BETWEEN_HANDS:
            self.register_buffer(name, torch.from_numpy(self.batch.tables[name].copy()))
        context = (rules, config.seed, threads)
        self.frozen = {
            role: load_for(role, spec, *context) if role in ROLES else load(spec, *context)
            for role, spec in config.frozen
            if spec
        }
        # At the first `pool_tables` tables, the opponents are past policies from PPO's pool.
        self.pool_tables = math.ceil(config.ppo.pool_share * config.tables)
        self.shaping = (config.reward, import_named(config.reward).value) if config.reward else None
        # Outcomes are divided by `reward_scale` to match `standard`'s, so the same hyperparameters suit every game.
        self.reward_scale = max(hand_bounds(rules).most, _SMALLEST_POINT_RANGE) / _STANDARD_POINT_RANGE

    def rates(self) -> dict[str, float]:
        """Return the learner's call, loner and euchre rates in the last iteration, without other agents' calls."""
        hands, counts = self.batch.finished(), CallCounts()
        opposing = hands.maker % self.rules.sides != 0
        other_agent_called = opposing & (("opponents" in self.frozen) | (np.arange(len(hands)) < self.pool_tables))
        if "partner" in self.frozen:
            other_agent_called |= ~opposing & (hands.maker != 0)
        counts.add(hands, ~other_agent_called)
        rates = counts.rates()
        if not counts.calls:  # the other rates are fractions of the calls, so they are undefined
            rates = {"call": 0.0}
        if "bidder" in self.frozen:  # the learner only plays the contracts out
            return {name: rate for name, rate in rates.items() if name == "euchre"}
        return rates

    def _deal(self) -> Array:
        """Deal the hands that the buffers determine, and return seat 0's observations."""
        for name in _BETWEEN_HANDS:
            self.batch.tables[name] = self.get_buffer(name).numpy()
        _deal_again(self.batch.games, self.batch.modes, self.batch.tables)
        return self.batch.view(seat=0).observation()

    def _remember(self) -> None:
        """Copy the tables' state between hands into the buffers."""
        for name in _BETWEEN_HANDS:
            self.get_buffer(name).numpy()[:] = self.batch.tables[name]

    def _revealed(self, tables: Array) -> View:
        """Return the movers' view of these tables with every card visible, without copying them."""
        return View(self.rules, tables, tables["player"].astype(np.int64), revealed=True)

    def _thrown_in_rate(self) -> float:
        return float(np.mean(self.batch.ended["maker"] == NONE))

    def _frozen_moves(self, view: View) -> tuple[Array, Array]:
        """Return the actions of the frozen agents, and the indices of the rows where the learner must act instead."""
        actions, unassigned = np.empty(len(view), np.int64), np.ones(len(view), np.bool_)
        if self.frozen:
            # Seat 0 is always the learner's. The dealer is random, so that favours no position.
            seat, playing = view.seat, view.phase == PLAY
            opposing = seat % self.rules.sides != 0
            claims = {"opponents": opposing, "partner": ~opposing & (seat != 0), "bidder": ~playing, "player": playing}
            for role, claim in claims.items():  # where two roles cover a row, the earlier one acts
                if (agent := self.frozen.get(role)) and len(rows := np.flatnonzero(claim & unassigned)):
                    theirs = view_of(self.rules, view.tables, seat[rows], rows, agent.sees_all)
                    actions[rows], unassigned[rows] = agent.act(theirs), False
        return actions, np.flatnonzero(unassigned)

    def _by_side(self, paid: Array, ended: Array, rows: Array) -> Array:
        """Return each side's reward, after any reward shaping.

        ``ended[rows]`` are the records of the finished hands, and ``paid`` holds each seat's reward for them.
        """
        if self.shaping is not None:
            (name, shape), hands = self.shaping, Finished(self.rules, ended.take(rows))
            shaped = np.asarray(run_user_code(name, "while shaping rewards", shape, hands, paid))
            if shaped.shape != paid.shape:
                raise EuchreError(f"{name} must return rewards of shape {paid.shape}, not {shaped.shape}")
            paid = shaped.astype(np.float32)
        return np.asarray(paid.reshape(len(paid), -1, self.rules.sides).mean(axis=1))

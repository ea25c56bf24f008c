"""`TrainingTables`: a run's tables, with its frozen agents and its rewards."""

import numpy as np
import torch
from torch import Tensor, nn

from euchre_env.agents.composed import ROLES
from euchre_env.agents.evaluation.call_rates import CallCounts
from euchre_env.agents.evaluation.payoffs import hand_bounds
from euchre_env.agents.memory import Memories
from euchre_env.agents.nn.policy import Policy
from euchre_env.agents.specs import load, load_for
from euchre_env.agents.training.collectors.match_rewards import EquityNetwork
from euchre_env.agents.training.collectors.sequences import RecurrentState
from euchre_env.agents.training.collectors.stacked_deals import deal_hands
from euchre_env.agents.training.collectors.turns import LearnerTurn
from euchre_env.agents.training.common_keys import CommonConfig
from euchre_env.agents.training.components.hardware import Hardware
from euchre_env.agents.training.components.sampling import log_probabilities
from euchre_env.agents.user_code.agent import import_named, run_user_code
from euchre_env.engine.rng import seed_key
from euchre_env.engine.table import NONE, PLAY
from euchre_env.envs.batch import BatchEnv
from euchre_env.errors import EuchreError
from euchre_env.state.finished import Finished
from euchre_env.state.view import View
from euchre_env.util.types import Array

# The fields of a table that determine its next hand. "games" counts the games that each side has won in a series.
_BETWEEN_HANDS = ("episode", "hand_number", "dealer", "score", "games")
# When a run trains on several sets of rules, each has its own range of episode numbers, and so its own deals.
_EPISODES_PER_RULE_SET = 2**48
_STANDARD_POINT_RANGE = 4  # in `standard`, a side scores from 0 to 4 points in a hand
_SMALLEST_POINT_RANGE = 2
_DEFAULT_UNROLL = 4
_STACKED_PER_SEAT = 0.25  # the share of the deals at the start of the warm-up, for each seat beyond two
_SAMPLED_DECISIONS = 64  # at each turn, for the entropy


class TrainingTables:
    """The training tables for one of a run's sets of rules, ``config.games[game]``.

    Of the run's ``config.tables``, this process has those whose numbers are in ``share``.

    A collector, such as `play_hands`, calls `deal`, plays a hand at every table, and then calls `end_hand`.

    Attributes
    ----------
    saved
        Between hands, the fields that determine each table's next hand, as buffers for the checkpoint.
    memories
        What the frozen agents remember.
    recurrent
        What a recurrent policy remembers, or None.
    opponent_tables
        At this many tables, from the first, the opponents were another policy in the last hand.
    warming_up
        Falls from 1 to 0 over the ``bidding_warm_up``. Until then, some deals are stacked.
    decisions, hands
        How many the learner has made and played since `start_iteration`.
    """

    def __init__(
        self,
        config: CommonConfig,
        game: int,
        share: range,
        threads: int,
        hardware: Hardware,
        policy: Policy,
        equity: EquityNetwork | None,
    ) -> None:
        self.rules = rules = config.games[game]
        self.hardware, self.equity, self.saved = hardware, equity, nn.Module()
        self.batch = BatchEnv(
            len(share), rules, config.episode, config.seed, threads, skip_forced=True, observations=False
        )
        self.batch.modes["stride"] = config.tables
        self.batch.deal(episodes=game * _EPISODES_PER_RULE_SET + np.arange(share.start, share.stop))
        for name in _BETWEEN_HANDS:
            self.saved.register_buffer(name, torch.from_numpy(self.batch.tables[name].copy()))
        self.saved.register_buffer("thrown_in", torch.tensor(0.0))
        context = (rules, config.seed, threads)
        self.frozen = {
            role: load_for(role, spec, *context) if role in ROLES else load(spec, *context)
            for role, spec in config.frozen
            if spec
        }
        # Seat 0 is always the learner's. The dealer is random, so that favours no position.
        opposing = np.arange(rules.seats) % rules.sides != 0
        seats = {"opponents": opposing, "partner": ~opposing & (np.arange(rules.seats) != 0)}
        self.learners_seats = ~np.any([held & (role in self.frozen) for role, held in seats.items()], axis=0)
        self._seats_of = seats | dict.fromkeys(ROLES, self.learners_seats)
        self.memories = Memories.of(
            {agent: np.tile(self._seats_of[role], (len(share), 1)) for role, agent in self.frozen.items()}
        )
        self.recurrent = RecurrentState(policy, len(self) * rules.seats, hardware.device) if policy.recurrent else None
        self.saved.register_module("recurrent", self.recurrent)
        self.unroll = (config.unroll or _DEFAULT_UNROLL) if config.episode == "match" else 1
        self.shaping = (config.reward, import_named(config.reward).value) if config.reward else None
        # Outcomes are divided by `reward_scale` to match `standard`'s, so the same hyperparameters suit every game.
        self.reward_scale = max(hand_bounds(rules).most, _SMALLEST_POINT_RANGE) / _STANDARD_POINT_RANGE
        self._warm_up = 0 if config.frozen.bidder else config.bidding_warm_up
        self._stacking_key = seed_key(config.seed, "stacked deals")
        self.start_iteration()

    def __len__(self) -> int:
        return len(self.batch)

    @property
    def thrown_in(self) -> float:
        """The fraction of the last hands in which everyone passed."""
        return float(self.saved.get_buffer("thrown_in"))

    def start_iteration(self, age: int = 0, measure: bool = True) -> None:
        """Reset the counts and the samples for `metrics`, for a policy that has trained on ``age`` decisions."""
        self.warming_up = (1 - age / self._warm_up) ** 2 if age < self._warm_up else 0.0
        self._measuring = measure
        self.decisions = self.hands = self.opponent_tables = 0
        self._returns: list[Array] = []
        self._sample: list[list[Tensor]] = []

    def count(self, turn: LearnerTurn, decisions: int) -> None:
        """Count the first rows of a turn as the learner's decisions."""
        self.decisions += decisions
        if self._measuring:
            rows = slice(0, decisions, max(len(self) // _SAMPLED_DECISIONS, 1))
            self._sample.append([part[rows].detach().clone() for part in (turn.outputs, turn.mask, turn.bidding)])

    def metrics(self, temperature: float) -> dict[str, float]:
        """Return the learner's return, rates and entropy since `start_iteration`, by tag."""
        metrics = {f"rates/{name}": rate for name, rate in self.rates().items()}
        if len(returns := np.concatenate(self._returns)):
            metrics["charts/episodic_return"] = float(returns.mean())
        if self._sample:
            outputs, mask, bidding = map(torch.cat, zip(*self._sample, strict=True))
            logs = log_probabilities(outputs.float() / temperature, mask)
            entropy = torch.special.entr(logs.exp()).sum(dim=1)
            for name, rows in (("bids", bidding), ("cards", ~bidding)):
                if rows.any():
                    metrics[f"entropy/{name}"] = entropy[rows].mean().item()
        return metrics

    def rates(self) -> dict[str, float]:
        """Return the learner's call, loner and euchre rates in the last hands, without other agents' calls."""
        hands, counts = self.batch.finished(), CallCounts()
        opposing = hands.maker % self.rules.sides != 0
        other_agent_called = opposing & (("opponents" in self.frozen) | (np.arange(len(hands)) < self.opponent_tables))
        if "partner" in self.frozen:
            other_agent_called |= ~opposing & (hands.maker != 0)
        counts.add(hands, ~other_agent_called)
        rates = counts.rates()
        if not counts.calls:  # the other rates are fractions of the calls, so they are undefined
            rates = {"call": 0.0}
        if "bidder" in self.frozen:  # the learner only plays the contracts out
            return {name: rate for name, rate in rates.items() if name == "euchre"}
        return rates

    def deal(self) -> Array:
        """Deal each table's next hand, and return seat 0's observations."""
        for name in _BETWEEN_HANDS:
            self.batch.tables[name] = self.saved.get_buffer(name).numpy()
        stacking = (_STACKED_PER_SEAT * (self.rules.seats - 2) * self.warming_up, self._stacking_key)
        deal_hands(self.batch.games, self.batch.modes, *stacking, self.batch.tables)
        return self.batch.view(seat=0).observation()

    def end_hand(self, paid: Array, episode_over: Array) -> None:
        """Record that every table has finished its hand, given each seat's reward and whether each episode ended."""
        for name in _BETWEEN_HANDS:
            self.saved.get_buffer(name).numpy()[:] = self.batch.tables[name]
        self.saved.get_buffer("thrown_in").fill_(float(np.mean(self.batch.ended["maker"] == NONE)))
        going_on = np.flatnonzero(~episode_over)
        self.memories.hand_over(self.batch.ended, going_on, going_on)
        self.memories.restart(np.flatnonzero(episode_over))
        self.hands += len(self)
        self._returns.append(paid[episode_over, 0])

    def revealed(self, tables: Array) -> View:
        """Return the movers' view of these tables with every card visible, without copying them."""
        return View(self.rules, tables, tables["player"].astype(np.int64), revealed=True)

    def frozen_moves(self, view: View, ids: Array, memories: Memories) -> tuple[Array, Array]:
        """Return the actions of the frozen agents, and the indices of the rows where the learner must act instead.

        ``ids`` are the numbers of the view's tables in ``memories``.
        """
        actions, unassigned = np.empty(len(view), np.int64), np.ones(len(view), np.bool_)
        for role, agent in self.frozen.items():
            claim = self._seats_of[role][view.seat]
            if role in ROLES:
                claim &= (view.phase == PLAY) == (role == "player")
            if len(rows := np.flatnonzero(claim)):
                actions[rows], unassigned[rows] = memories.act(agent, view.tables, rows, ids[rows]), False
        return actions, np.flatnonzero(unassigned)

    def by_side(self, paid: Array, ended: Array, rows: Array) -> Array:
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

"""Playing one hand at every table, and keeping the learner's decisions."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import nn

from euchre_env.agents.base import Agent
from euchre_env.agents.custom import run_user_code
from euchre_env.agents.policy import Policy, import_named
from euchre_env.agents.specs import load
from euchre_env.agents.training.config import TrainConfig
from euchre_env.agents.training.equity import Equity
from euchre_env.agents.training.experience import Decisions, Experience
from euchre_env.agents.training.learner import Learner, draw
from euchre_env.batch import BatchEnv
from euchre_env.engine.compiled import Array, kernel
from euchre_env.engine.dealing import shuffle, start_hand
from euchre_env.engine.table import NONE, PLAY
from euchre_env.errors import EuchreError
from euchre_env.view import View

_BETWEEN_HANDS = ("episode", "hand_number", "dealer", "score", "games")  # all that the next hand follows from
_EPISODES_A_GAME = 2**48  # each game of a mix has its own deals


@kernel
def _deal_again(games: Array, modes: Array, tables: Array) -> None:
    for row in range(len(tables)):
        shuffle(games[0], tables[row], modes[0].key)
        start_hand(games[0], tables[row], tables[row].dealer)


class Collector(nn.Module):
    """The tables of one of a run's games. Between iterations each is about to start a hand; the buffers say which."""

    def __init__(self, config: TrainConfig, game: int, threads: int) -> None:
        super().__init__()
        self.rules = rules = config.games[game]
        self.batch = BatchEnv(
            config.tables, rules, config.episode, config.seed, threads, skip_forced=True, observations=False
        )
        self.batch.deal(episodes=game * _EPISODES_A_GAME + np.arange(config.tables))
        for name in _BETWEEN_HANDS:
            self.register_buffer(name, torch.from_numpy(self.batch.tables[name].copy()))
        self.frozen = {role: load(spec, rules, config.seed, threads) for role, spec in config.frozen if spec}
        self.shaping = (config.reward, import_named(config.reward)) if config.reward else None
        # One recipe suits every game when its outcomes are scaled to the range of those of `standard`.
        self.unit = max(int(self.batch.games["most_points"][0]) - int(self.batch.games["fewest_points"][0]), 2) / 4

    def collect(self, learner: Learner, equity: Equity | None) -> Experience | None:
        """None if the learner had no choice to make at any table."""
        batch = self.batch
        for name in _BETWEEN_HANDS:
            batch.tables[name] = self.get_buffer(name).numpy()
        _deal_again(batch.games, batch.modes, batch.tables)
        before = batch.view(seat=0).observation()
        turns, paid, ended = self._play(learner)
        for name in _BETWEEN_HANDS:
            self.get_buffer(name).numpy()[:] = batch.tables[name]

        rewards = self._shaped(paid).reshape(len(batch), -1, self.rules.sides).mean(axis=1)  # by side
        outcome = rewards / self.unit
        if equity:
            outcome = equity.outcomes(before, batch.view(seat=0).observation(), ended, rewards, learner.clock.decisions)
        thrown_in = float(np.mean(batch.ended["maker"] == NONE))
        return Experience.of(turns, outcome - outcome.mean(axis=1, keepdims=True), thrown_in) if turns else None

    def _play(self, learner: Learner) -> tuple[list[Decisions], Array, Array]:
        """The learner's decisions, each seat's reward, and whether each episode ended."""
        batch, turns = self.batch, []
        paid, ended = np.zeros((len(batch), self.rules.seats), np.float32), np.zeros(len(batch), np.bool_)
        rival, share = learner.begin() or (None, 0)
        live, tables = batch[:], np.arange(len(batch))
        while len(tables):
            actions, undecided = np.empty(len(live), np.int64), np.ones(len(live), np.bool_)
            for other, wanted in self._other_players(live, rival, tables < share * len(batch)):
                if len(rows := np.flatnonzero(wanted & undecided)):
                    undecided[rows] = False
                    view = live.view(other.sees_all if isinstance(other, Agent) else False, rows=rows)
                    actions[rows] = other.act(view) if isinstance(other, Agent) else _sample(learner, other, view)
            if len(rows := np.flatnonzero(undecided)):
                view = live.view(reveal=True, rows=rows)
                turns.append(_decide(learner, view, tables[rows]))
                actions[rows] = learner.policy.true_actions(view, turns[-1].action.cpu().numpy())
            step = live.step(actions)
            if (over := step.hand_over).any():  # these tables wait, with their next hands dealt
                done = live[over]
                batch.tables[tables[over]], batch.ended[tables[over]] = done.tables, done.ended
                paid[tables[over]], ended[tables[over]] = step.rewards[over], (step.terminated | step.truncated)[over]
                live, tables = live[~over], tables[~over]
        return turns, paid, ended

    def _other_players(
        self, live: BatchEnv, rival: Policy | None, faces_rival: Array
    ) -> Iterator[tuple[Agent | Policy, Array]]:
        """Who else moves, and at which tables. The first to claim a table has it."""
        if not self.frozen and rival is None:
            return
        # The learner always has one seat. Dealers are random, so it may as well be seat 0.
        seat, playing = live.tables["player"], live.tables["phase"] == PLAY
        opposing = seat % self.rules.sides != 0
        if rival is not None:
            yield rival, opposing & faces_rival & ~np.where(playing, "player" in self.frozen, "bidder" in self.frozen)
        claims = {"opponents": opposing, "partner": ~opposing & (seat != 0), "bidder": ~playing, "player": playing}
        yield from ((self.frozen[role], claim) for role, claim in claims.items() if role in self.frozen)

    def _shaped(self, rewards: Array) -> Array:
        if self.shaping is None:
            return rewards
        name, shape = self.shaping
        shaped = np.asarray(run_user_code(name, "while shaping rewards", shape, self.batch.finished(), rewards))
        if shaped.shape != rewards.shape:
            raise EuchreError(f"{name} must return rewards of shape {rewards.shape}, not {shaped.shape}")
        return shaped.astype(np.float32)


def _sample(learner: Learner, policy: Policy, view: View) -> Array:
    inputs, mask = policy.encode(view).to(learner.device)
    return policy.true_actions(view, draw(learner.outputs(policy, inputs), mask).cpu().numpy())


def _decide(learner: Learner, view: View, tables: Array) -> Decisions:
    """``view`` is revealed for the critic's sake; the policy reads only what the mover knows."""
    policy, device, seats = learner.policy, learner.device, view.player
    inputs, mask = policy.encode(view).to(device)
    action, outputs = learner.decide(inputs, mask, tables, seats)
    observation = inputs[0] if policy.relative_suits else torch.from_numpy(view.observation()).to(device)
    hidden_cards = torch.from_numpy(view.hidden_cards(policy.relative_suits)).to(device)
    bidding = torch.from_numpy(view.phase != PLAY).to(device)
    return Decisions(inputs, mask, action, outputs, observation, hidden_cards, bidding, tables, seats)

"""`SelfPlay`: collecting a policy's decisions, with each seat's returns, for a training loop of the user's own."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.playout import deal_episodes, play_out
from euchre_env.agents.search.rollouts import rewards_of
from euchre_env.agents.specs import AgentLike, load, other_seats
from euchre_env.agents.training.collectors.experience import next_decisions
from euchre_env.envs.batch import BatchEnv, Episode, Purpose
from euchre_env.errors import EuchreError, whole_number
from euchre_env.rules.definition import Rules, RulesLike
from euchre_env.state.tables import join_records
from euchre_env.state.view import View
from euchre_env.util.types import Array

_MAX_TABLES = 2**18


@dataclass(frozen=True)
class PlayedDecisions:
    """A policy's decisions, one per row, in the order that they were made.

    Attributes
    ----------
    view
        What the mover knew.
    action
        The action that it took.
    returns
        The mover's reward for the whole episode, which is a hand or a match.
    hand_returns
        The mover's points less the other sides' mean, in the hand of the decision.
    table, seat, hand_number
        Where and when the decision was made. An episode's first hand is number 0.
    next_row
        The row of the same seat's next decision in the episode, or -1 after its last.
    kept
        The arrays or tensors that the policy returned beside its actions, by name.
    """

    view: View
    action: Array
    returns: Array
    hand_returns: Array
    table: Array
    seat: Array
    hand_number: Array
    next_row: Array
    kept: dict[str, Any]

    def __len__(self) -> int:
        return len(self.action)


class _BatchedFunction:
    """Makes an agent of a function of a `View`, and keeps whatever that returns beside its actions."""

    def __init__(self, function: Callable[[View], Any]) -> None:
        self.function, self.kept = function, defaultdict[str, list[Any]](list)
        self.__name__ = getattr(function, "__name__", type(function).__name__)

    def act(self, view: View) -> Any:
        with torch.no_grad():
            answer = self.function(view)
        actions, kept = answer if isinstance(answer, tuple) else (answer, {})
        if not isinstance(kept, Mapping):
            raise TypeError("a policy must return its actions, or a pair of them and a dict of arrays")
        for name, values in kept.items():  # copied, since the policy may reuse its buffers
            self.kept[name].append(values.detach().clone() if isinstance(values, torch.Tensor) else np.array(values))
        return actions.cpu().numpy() if isinstance(actions, torch.Tensor) else actions

    def joined(self, rows: int) -> dict[str, Any]:
        for name, parts in self.kept.items():
            if any(part.ndim == 0 for part in parts) or sum(map(len, parts)) != rows:
                raise EuchreError(f"{self.__name__} must return {name!r} at every call, with a row for each decision")
        return {
            name: torch.cat(parts) if isinstance(parts[0], torch.Tensor) else np.concatenate(parts)
            for name, parts in self.kept.items()
        }


class SelfPlay:
    """Tables at which a policy plays itself, or other agents. Each `collect` plays new episodes.

    Parameters
    ----------
    tables
        How many episodes each `collect` plays.
    rules
        The game.
    episode
        ``"hand"`` or ``"match"``.
    seed
        The seed of the deals, and of the other agents' random choices.
    partner, opponents
        Agents for the other seats of seat 0's side, and for the other sides. By default the policy plays those too.
    purpose
        ``"training"``, ``"tuning"`` or ``"reporting"``. For the same seed, each purpose has independent deals.
    threads
        The most threads for the engine and the agents to use; None is every core.

    Attributes
    ----------
    episodes
        How many episodes have been dealt. Set it to resume a run's deals.

    Raises
    ------
    EuchreError
        If an argument is invalid, or an agent cannot be loaded.
    """

    def __init__(
        self,
        tables: int,
        rules: RulesLike = "standard",
        episode: Episode = "hand",
        seed: int = 0,
        *,
        partner: AgentLike | None = None,
        opponents: AgentLike | None = None,
        purpose: Purpose = "training",
        threads: int | None = None,
    ) -> None:
        self.tables, self.rules, self.episodes = whole_number("tables", tables, 1, _MAX_TABLES), Rules.of(rules), 0
        threads = BatchEnv(1, self.rules, episode, seed, threads, purpose=purpose).threads  # checks the arguments
        self._settings = (seed, purpose, threads, episode)
        if partner is not None and self.rules.seats == self.rules.sides:
            raise EuchreError(f"partner needs fixed partners, which {self.rules} does not have")
        specs = other_seats(self.rules, 0, partner, opponents)
        distinct = {id(spec): spec for spec in specs if spec is not None}
        self._others: list[Agent] = [load(spec, self.rules, seed, threads) for spec in distinct.values()]
        self._seats = np.array([0 if spec is None else 1 + list(distinct).index(id(spec)) for spec in specs])

    def collect(self, policy: Any) -> PlayedDecisions:
        """Play one whole episode at each table. Forced moves are made by the engine, and left out.

        Parameters
        ----------
        policy
            A function from a `View` to an action for each row. It may instead return a pair: the actions, and a dict of
            arrays or tensors with a row for each, such as log-probabilities. It runs without gradients. A spec, or an
            object with ``act``, is loaded as an agent, and any memory is kept for it.

        Returns
        -------
        PlayedDecisions
            The policy's decisions in all its seats.

        Raises
        ------
        EuchreError
            If the policy raises, or chooses an illegal action.
        """
        function = _BatchedFunction(policy) if callable(policy) and not hasattr(policy, "act") else None
        seed, _, threads, _ = self._settings
        players = [load(function or policy, self.rules, seed, threads), *self._others]
        batch = deal_episodes(self.rules, self.episodes + np.arange(self.tables), *self._settings)
        self.episodes += self.tables
        records, columns, hands = [], [], []
        rewards = np.zeros((self.tables, self.rules.seats), np.float32)
        seating = np.tile(self._seats, (self.tables, 1))
        for turn in play_out(batch, players, seating, until=lambda live: ~live.running):
            movers, number = turn.view.seat, turn.batch.tables["hand_number"].astype(np.int64)
            rows = np.flatnonzero(self._seats[movers] == 0)
            records.append(turn.view.tables.take(rows))  # first, since the policy is given the same view
            columns.append([column[rows] for column in (turn.actions, turn.rows, movers, number)])
            step = turn.play()
            rewards[turn.rows] += step.rewards
            if len(over := np.flatnonzero(step.hand_over)):
                hands.append((turn.rows[over], number[over], turn.batch.finished(over).points))
        action, table, seat, hand_number = map(np.concatenate, zip(*columns, strict=True))
        ended_at, numbers, scored = map(np.concatenate, zip(*hands, strict=True))
        points = np.zeros((self.tables, numbers.max() + 1, self.rules.sides), scored.dtype)
        points[ended_at, numbers] = scored
        return PlayedDecisions(
            view=View(self.rules, join_records(records), seat, revealed=False),
            action=action,
            returns=rewards[table, seat],
            hand_returns=rewards_of(points[table, hand_number, None], seat)[:, 0].astype(np.float32),
            table=table,
            seat=seat,
            hand_number=hand_number,
            next_row=next_decisions(table, seat),
            kept=function.joined(len(action)) if function else {},
        )

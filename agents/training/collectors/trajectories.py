"""`play_hands`: play a hand at every table, and keep the learner's decisions."""

import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from euchre_env.agents.nn.mlp import moved
from euchre_env.agents.nn.policy import Policy
from euchre_env.agents.training.collectors.experience import DecisionBatch, Experience
from euchre_env.agents.training.collectors.sequences import RecurrentState
from euchre_env.agents.training.collectors.tables import TrainingTables
from euchre_env.agents.training.collectors.turns import LearnerTurn
from euchre_env.agents.training.components.sampling import draw
from euchre_env.errors import EuchreError
from euchre_env.state.view import View, view_of
from euchre_env.util.types import Array

Decide = Callable[[LearnerTurn], Tensor]


def play_hands(
    tables: TrainingTables, policy: Policy, decide: Decide, opponent: nn.Module | None = None, share: float = 1.0
) -> Experience | None:
    """Play one hand at every table. In matches, a recurrent policy plays as many as the ``unroll`` key says.

    Parameters
    ----------
    tables
        The run's tables.
    policy
        The network that encodes the learner's decisions, and gives their ``outputs``.
    decide
        Returns the index of an output for each decision of a turn.
    opponent
        Another policy, which samples the actions of the opposing seats. Its decisions are not kept.
    share
        The fraction of the tables at which it does so.

    Returns
    -------
    Experience or None
        The learner's decisions, or None if it had no choice to make.

    Raises
    ------
    EuchreError
        If ``decide`` does not return a legal output for each decision.
    """
    if opponent is not None:
        policy.refuse_memory("another policy as the opponent")
    tables.opponent_tables = 0 if opponent is None else math.ceil(share * len(tables))
    state = tables.recurrent
    turns, outcomes = list[DecisionBatch](), list[Array]()
    for _ in range(tables.unroll if state else 1):
        first_observations = tables.deal()
        hand = _Hand(tables, policy, state, len(outcomes) * len(tables))
        paid, episode_over = hand.play(decide, opponent)
        turns += hand.turns
        outcomes.append(_outcomes(tables, first_observations, paid, episode_over))
    sequences = state.take_sequences() if state else None
    return Experience.of(turns, np.concatenate(outcomes), tables.thrown_in, sequences) if turns else None


def _outcomes(tables: TrainingTables, first_observations: Array, paid: Array, episode_over: Array) -> Array:
    """Return each side's outcome of the hand that has just ended at each table."""
    batch = tables.batch
    rewards = tables.by_side(paid, batch.ended, np.arange(len(batch)))
    outcome = rewards / tables.reward_scale
    if equity := tables.equity:  # a hand's outcome is the change that it makes to the match equity, converted to points
        equity_after = equity.td_target(batch.view(seat=0).observation(), episode_over, rewards)
        equity_before, to_points = equity.learn(first_observations, equity_after)
        outcome = (equity_after - equity_before) * to_points[:, None]
    return np.asarray(outcome - outcome.mean(axis=1, keepdims=True))


class _Hand:
    """One hand at every table. The hands are numbered from ``first_hand``, in the order of their tables."""

    def __init__(self, tables: TrainingTables, policy: Policy, state: RecurrentState | None, first_hand: int) -> None:
        self.tables, self.policy, self.state, self.first_hand = tables, policy, state, first_hand
        self.turns: list[DecisionBatch] = []

    def play(self, decide: Decide, opponent: nn.Module | None) -> tuple[Array, Array]:
        """Return each seat's reward, and whether each episode ended."""
        tables, batch = self.tables, self.tables.batch
        paid, episode_over = np.zeros((len(batch), batch.rules.seats), np.float32), np.zeros(len(batch), np.bool_)
        live, ids = batch[:], np.arange(len(batch))
        while len(ids):
            view = tables.revealed(live.tables)
            actions, rows = tables.frozen_moves(view, ids, tables.memories)
            if self.state:  # the policy also follows the moves that a frozen bidder or card player makes for it
                watched = np.setdiff1d(np.flatnonzero(tables.learners_seats[view.seat]), rows)
                self._watch(view[watched], ids[watched])
            if isinstance(opponent, Policy):
                theirs = (view.seat[rows] % batch.rules.sides != 0) & (ids[rows] < tables.opponent_tables)
                if theirs.any():
                    turn = LearnerTurn(opponent, tables.hardware, view[rows[theirs]], ids[rows[theirs]])
                    actions[rows[theirs]] = turn.encoded.actions(draw(turn.outputs, turn.mask).cpu().numpy())
                rows = rows[~theirs]
            if len(rows):
                actions[rows] = self._decide(decide, view if len(rows) == len(view) else view[rows], ids[rows])
            step = live.step(actions)
            if (over := step.hand_over).any():  # these tables wait, with their next hands dealt
                batch[ids[over]] = live[over]
                paid[ids[over]] = step.rewards[over]
                episode_over[ids[over]] = (step.terminated | step.truncated)[over]
                live, ids = live[~over], ids[~over]
        tables.end_hand(paid, episode_over)
        if self.state:
            going_on = np.flatnonzero(~episode_over)
            for seat in np.flatnonzero(tables.learners_seats):
                self._watch(view_of(batch.rules, batch.ended, np.full(len(going_on), seat), going_on), going_on)
            self.state.fresh.view(len(batch), -1)[torch.from_numpy(episode_over)] = True
        return paid, episode_over

    def _turn(self, view: View, ids: Array) -> LearnerTurn:
        memory = self.state.of(self.policy, self._slots(view, ids)) if self.state else None
        return LearnerTurn(self.policy, self.tables.hardware, view, ids, self.tables.batch.threads, memory)

    def _slots(self, view: View, ids: Array) -> Array:
        return np.asarray(ids * view.rules.seats + view.seat)

    def _watch(self, view: View, ids: Array) -> None:
        """Step a recurrent policy through positions at which it chooses nothing."""
        if self.state and len(ids):
            turn = self._turn(view, ids)
            self.state.advance(self._slots(view, ids), turn.inputs, turn.stepped[1], decided=False)

    def _decide(self, decide: Decide, view: View, ids: Array) -> Array:
        """Record the learner's decisions, and return the actions to play. ``view`` shows every card, for the critic."""
        policy, device, turn = self.policy, self.tables.hardware.device, self._turn(view, ids)
        action = decide(turn)
        chosen = _legal_outputs(action, turn)
        if self.state:
            self.state.advance(self._slots(view, ids), turn.inputs, turn.stepped[1], decided=True)
        self.tables.count(turn, len(turn))
        # The critic reads the standard observation. That is the policy's input too, unless the policy has the ranked
        # features or is the user's own network.
        observation = turn.inputs[0]
        if policy.ranked or not policy.built_in:
            observation = moved(view.relative()[0] if policy.ranked else view.observation(), device)
        self.turns.append(
            DecisionBatch(
                inputs=turn.inputs,
                mask=turn.mask,
                action=action.to(device, torch.int64),
                outputs=turn.outputs.detach(),
                observation=observation,
                hidden_cards=moved(view.hidden_cards(policy.built_in), device),
                bidding=turn.bidding,
                table=ids,
                seat=turn.seat,
                hand=self.first_hand + ids,
                kept={name: torch.as_tensor(value).detach().to(device) for name, value in turn.keep.items()},
            )
        )
        return turn.encoded.actions(chosen)


def _legal_outputs(action: object, turn: LearnerTurn) -> Array:
    """Return the answer of ``decide`` as an array, or raise unless it has a legal output for each decision."""
    if not isinstance(action, Tensor) or action.shape != (len(turn),) or action.is_floating_point():
        found = (
            f"{action.dtype} of shape {tuple(action.shape)}" if isinstance(action, Tensor) else type(action).__name__
        )
        raise EuchreError(f"decide() must return a tensor of {len(turn)} integers, one for each decision, not {found}")
    chosen, mask = action.cpu().numpy().astype(np.int64), turn.encoded.mask
    if not (((chosen >= 0) & (chosen < mask.shape[1])).all() and mask[np.arange(len(mask)), chosen].all()):
        raise EuchreError("decide() chose an output that turn.mask forbids")
    return chosen

"""Seating agents for an export, and keeping their decisions as arrays."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.identity import members_of
from euchre_env.agents.evaluation.playout import play_out
from euchre_env.agents.evaluation.schedule import Schedule
from euchre_env.agents.populations import Mix
from euchre_env.agents.specs import AgentLike
from euchre_env.envs.batch import BatchEnv
from euchre_env.errors import EuchreError
from euchre_env.rules.definition import Rules
from euchre_env.state.view import View
from euchre_env.util.types import Array

MAX_BYTES = 2**31  # the limit on the observations held in memory

Arrays = dict[str, Array]


class SeatedAgents:
    """The agent in each seat, from one spec for the whole table, one for each side, or one for each seat.

    Attributes
    ----------
    players
        The different agents at the table.
    seats
        For each seat, an index into ``players``.
    members
        Everyone who can make a decision: the players, with each population replaced by its members.
    """

    def __init__(self, specs: AgentLike, rules: Rules, seed: int, threads: int | None) -> None:
        given: list[Any] = list(specs) if isinstance(specs, list | tuple) else [specs]
        if len(given) not in (1, rules.sides, rules.seats):
            by_side = f"{rules.sides} for its sides, " if rules.sides != rules.seats else ""
            raise EuchreError(
                f"for {rules} give one agent, {by_side}or {rules.seats} for its seats, not {len(given)}. "
                "To draw each seat's agent from a population, write it as A|B|C"
            )
        loaded = Schedule.of(rules, seed=seed, threads=threads).load_each(given)
        self.players = list(dict.fromkeys(loaded))
        self.seats = np.resize([self.players.index(agent) for agent in loaded], rules.seats)
        self.members = members_of(self.players)

    def describe(self) -> dict[str, Any]:
        """Return the fields of an export's header that say who played."""
        name = ", ".join(player.label for player in self.players)
        return {
            "agent": self.players[0].describe() if len(self.players) == 1 else {"name": name},
            "seats": [self.players[index].describe() for index in self.seats],
            "agents": [member.describe() for member in self.members],
        }

    def members_at(self, batch: BatchEnv) -> Array:
        """Return ``[table, seat]``: the index in `members` of the agent who plays that seat for the whole episode."""
        seats = enumerate(self.seats.tolist())
        return np.stack([self._member(self.players[index], batch.view(seat=seat)) for seat, index in seats], axis=1)

    def _member(self, player: Agent, view: View) -> Array:
        if not isinstance(player, Mix):
            return np.full(len(view), self.members.index(player), np.int64)
        drawn, found = player.member_of(view), np.empty(len(view), np.int64)
        for index, member in enumerate(player.members):
            found[drawn == index] = self._member(member, view[drawn == index])
        return found


def play_batch(batch: BatchEnv, seating: SeatedAgents, skip_forced: bool, room: int) -> tuple[Arrays, Arrays]:
    """Play a batch of consecutive episodes out. Raise if the observations exceed ``room`` bytes.

    Returns the decisions, by episode and then by time; and each seat's ``agent`` and ``return``, as ``[table, seat]``.
    """
    returns, steps = np.zeros((len(batch), batch.rules.seats), np.float32), []
    by_seat = {"agent": seating.members_at(batch), "return": returns}
    for decisions in _decisions(batch, seating, skip_forced, returns):
        steps.append(decisions)
        if (room := room - decisions["observation"].nbytes) < 0:
            raise EuchreError(f"these matches need over {MAX_BYTES // 2**30} GiB of memory: export fewer at a time")
    arrays = joined(steps)
    movers = arrays["episode"] - batch.episode_numbers[0], arrays["player"]
    arrays |= {name: values[movers] for name, values in by_seat.items()}
    order = np.argsort(arrays["episode"], kind="stable")
    return {name: array[order] for name, array in arrays.items()}, by_seat


def _decisions(batch: BatchEnv, seating: SeatedAgents, skip_forced: bool, returns: Array) -> Iterator[Arrays]:
    """Yield the decisions of the running tables at each step, and add the rewards to ``returns``."""
    step = batch.observe()
    for turn in play_out(batch, seating.players, np.tile(seating.seats, (len(batch), 1))):
        kept = step.action_mask.sum(axis=1) > skip_forced  # an idle table's mask is empty
        yield {
            "observation": step.observation[kept],
            "mask": step.action_mask[kept],
            "action": turn.actions[kept],
            "player": step.player[kept],
            "episode": batch.episode_numbers[kept],
        }
        step = turn.play()
        returns += step.rewards


def joined(pieces: list[Arrays]) -> Arrays:
    """Join pieces that hold the same arrays, end to end."""
    return {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}

"""Self-play as arrays, for offline learning."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.provenance import versions
from euchre_env.agents.specs import AgentLike, load
from euchre_env.agents.tables import Progress
from euchre_env.batch import BatchEnv, Episode, Purpose
from euchre_env.engine.compiled import Array
from euchre_env.errors import EuchreError, whole_number
from euchre_env.layout import layout_of
from euchre_env.outputs import PathLike, new_file, require_free
from euchre_env.rules import Rules, RulesLike

EXPORT_FORMAT = 1
DEFAULT_DEALS = 10_000
MAX_BYTES = 2**31  # of observations
_HANDS_A_MATCH = 12  # roughly
_TABLES_AT_ONCE = 1024


@dataclass(frozen=True)
class Export:
    """A row for each decision, ordered by episode and then by time. docs/records.md lists the arrays."""

    arrays: dict[str, Array] = field(repr=False)
    header: dict[str, Any]

    def __getitem__(self, name: str) -> Array:
        return self.arrays[name]

    def save(self, path: PathLike, overwrite: bool = False) -> None:
        """As a ``.npz`` file that `numpy.load` reads without pickles."""
        entries: dict[str, Any] = {"format": EXPORT_FORMAT, "header": json.dumps(self.header), **self.arrays}
        with new_file(path, overwrite) as file:
            np.savez_compressed(file, **entries)


def export(
    agent: AgentLike,
    out: PathLike | None = None,
    *,
    deals: int | None = None,
    matches: int | None = None,
    rules: RulesLike = "standard",
    seed: int = 0,
    purpose: Purpose = "training",
    skip_forced: bool = False,
    overwrite: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Export:
    """Play single deals or whole matches with one agent in every seat, and keep each decision."""
    if deals is not None and matches is not None:
        raise EuchreError("give a number of deals or a number of matches, not both")
    rules = Rules.of(rules)
    episode: Episode = "hand" if matches is None else "match"
    unit, wanted = ("deals", DEFAULT_DEALS if deals is None else deals) if matches is None else ("matches", matches)
    hand_bytes = rules.seats * (rules.hand_size + 2) * layout_of(rules).size
    units = whole_number(unit, wanted, 1, MAX_BYTES // hand_bytes // (1 if matches is None else _HANDS_A_MATCH))
    if out is not None:
        require_free(out, overwrite)
    player = load(agent, rules, seed, threads)

    pieces, room = [], MAX_BYTES
    for first in range(0, units, _TABLES_AT_ONCE):
        episodes = np.arange(first, min(first + _TABLES_AT_ONCE, units))
        batch = BatchEnv(len(episodes), rules, episode, seed, autoreset=False, purpose=purpose)
        batch.deal(episodes=episodes)
        pieces.append(_play(batch, player, skip_forced, room))
        room -= pieces[-1]["observation"].nbytes
        if progress:
            progress((episodes[-1] + 1) / units)
    arrays = _joined(pieces)
    header = {
        "format": EXPORT_FORMAT,
        "decisions": len(arrays["action"]),
        unit: units,
        "skip_forced": skip_forced,
        "action_names": list(player.action_names),
        "agent": player.describe(),
        "rules": str(rules),
        "seed": seed,
        "purpose": purpose,
        "versions": versions(),
    }
    result = Export(arrays, header)
    if out is not None:
        result.save(out, overwrite)
    return result


def _play(batch: BatchEnv, agent: Agent, skip_forced: bool, room: int) -> dict[str, Array]:
    returns, steps = np.zeros((len(batch), batch.rules.seats), np.float32), []
    for decisions in _decisions(batch, agent, skip_forced, returns):
        steps.append(decisions)
        if (room := room - decisions["observation"].nbytes) < 0:
            raise EuchreError(f"these matches need over {MAX_BYTES // 2**30} GiB: export fewer at a time")
    arrays = _joined(steps)
    arrays["return"] = returns[arrays["episode"] - batch.tables["episode"][0], arrays["player"]]
    order = np.argsort(arrays["episode"], kind="stable")
    return {name: array[order] for name, array in arrays.items()}


def _decisions(batch: BatchEnv, agent: Agent, skip_forced: bool, returns: Array) -> Iterator[dict[str, Array]]:
    """Step by step, what the running tables saw and did. Their rewards are added to ``returns``."""
    step = batch.observe()
    while (running := ~(step.terminated | step.truncated)).any():
        actions = agent.act(batch.view(agent.sees_all))
        kept = running & (step.action_mask.sum(axis=1) > skip_forced)
        yield {
            "observation": step.observation[kept],
            "mask": step.action_mask[kept],
            "action": actions[kept],
            "player": step.player[kept],
            "episode": batch.tables["episode"][kept],
        }
        step = batch.step(actions)
        returns += step.rewards


def _joined(pieces: list[dict[str, Array]]) -> dict[str, Array]:
    return {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}

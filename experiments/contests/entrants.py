"""Who plays in a league or a comparison: a folder enters its finished runs, and a held-out partner is no candidate."""

import os
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from euchre_env.agents.base import Agent
from euchre_env.agents.built_ins import BUILT_INS
from euchre_env.agents.composed import Composed
from euchre_env.agents.evaluation.identity import members_of, same_agent
from euchre_env.agents.run_status import runs_in, unfinished
from euchre_env.agents.specs import AgentLike
from euchre_env.agents.toml_files import shipped
from euchre_env.errors import EuchreError
from euchre_env.util.files import user_path


class Unfinished(NamedTuple):
    """A training run that stopped before the end of its budget.

    Attributes
    ----------
    group
        The name of its group, or in a league the spec that named it.
    run
        Its folder.
    reason
        Why it counts as unfinished.
    left_out
        Whether it was excluded, which it is unless it is its group's only run.
    """

    group: str
    run: str
    reason: str
    left_out: bool

    def __str__(self) -> str:
        return f"{self.run} is {'left out as ' if self.left_out else ''}unfinished: {self.reason}"


def entrants(specs: AgentLike) -> tuple[list[AgentLike], list[Unfinished]]:
    """List a league's agents, with each folder of runs replaced by its runs. Also report the unfinished runs."""
    entered: list[AgentLike] = []
    stopped: list[Unfinished] = []
    for spec in specs if isinstance(specs, Sequence) and not isinstance(specs, str) else [specs]:
        runs, options = _runs_and_options(spec)
        kept, incomplete = finished_runs(str(spec), runs or [spec])
        entered += [f"{run}{options}" for run in kept] if runs and options else kept
        stopped += incomplete
    return entered, stopped


def folder_of(spec: object) -> Path | None:
    """Return the folder that a spec names, if any. A built-in agent's name wins over a folder's."""
    if isinstance(spec, str) and spec.lower() in {*BUILT_INS, *shipped("bidding")}:
        return None
    path = user_path(spec) if isinstance(spec, str | os.PathLike) else None
    return path if path and os.path.isdir(path) else None  # noqa: PTH112 (Path.is_dir raises on a very long name)


def finished_runs(group: str, specs: Sequence[Any]) -> tuple[list[Any], list[Unfinished]]:
    """Return the members of a group that are to play, and a report on each of its unfinished runs."""
    reasons = [unfinished(folder) if (folder := folder_of(spec)) else None for spec in specs]
    incomplete = [
        Unfinished(group, str(spec), why, len(specs) > 1) for spec, why in zip(specs, reasons, strict=True) if why
    ]
    kept = [spec for spec, why in zip(specs, reasons, strict=True) if not why or len(specs) == 1]
    if not kept:
        raise EuchreError(
            f"every run of {group} is unfinished ({incomplete[0].run}: {incomplete[0].reason}). "
            "Finish them with --resume, or play them as they are by naming each run by itself"
        )
    return kept, incomplete


def require_held_out(candidates: Sequence[Agent], partners: Sequence[Agent]) -> None:
    """Refuse a partner that is also a candidate, whose result with itself would flatter that candidate."""
    for candidate, partner in product(members_of(candidates), members_of(partners)):
        if _is_copy(candidate, partner):
            raise EuchreError(
                f"{partner.name} is both a candidate and a partner, so it is not held out: "
                "leave it out of one list, or use cross-play to partner agents with each other"
            )


def _runs_and_options(spec: object) -> tuple[list[Path], str]:
    """Return the runs in the folder that a spec names, if any, and its options, such as ``:sample=true``."""
    if folder := folder_of(spec):
        return runs_in(folder), ""
    name, colon, options = spec.rpartition(":") if isinstance(spec, str) else ("", "", "")
    joins_others = "+" in options or "|" in options
    if name and not joins_others and (folder := folder_of(name)):
        return runs_in(folder), colon + options
    return [], ""


def _is_copy(one: Agent, other: Agent) -> bool:
    """Return whether two agents are the same player, or have the same weights under any name and options."""
    if isinstance(one, Composed) and isinstance(other, Composed):
        return all(map(_is_copy, one.parts, other.parts))
    if one.is_network and other.is_network:
        return bool(one.describe()["sha256"] == other.describe()["sha256"])
    return same_agent(one, other)

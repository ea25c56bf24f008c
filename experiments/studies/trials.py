"""Controlled experiments: find a ploy's situations in self-play, and play each out with the ploy and without it."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.nn.agent import NetworkAgent
from euchre_env.agents.rulebased.columbus import Columbus
from euchre_env.agents.rulebased.heuristic.agent import choose_among
from euchre_env.agents.rulebased.ploys.moment import SILENT
from euchre_env.agents.search.rollouts import finish
from euchre_env.agents.search.worlds import resume
from euchre_env.engine.table import OVER, PLAY, TABLE, take
from euchre_env.envs.batch import BatchEnv
from euchre_env.experiments.studies.deals import Dealing, with_brownstown
from euchre_env.experiments.studies.designs import Design, Setting, Turn
from euchre_env.state.finished import Finished
from euchre_env.util.types import Array, Progress

_PLAYED_AT_ONCE = 4096

# Scores and points go by side. `agrees` is whether the agent would have followed the ploy unprompted.
SITUATION = np.dtype(
    [("seat", "i1"), ("dealer", "i1"), ("score", "i2", 2), ("followed", "i1", 2), ("broken", "i1", 2), ("agrees", "?")]
)


class Arms(NamedTuple):
    """Some situations, as they stood and as they ended."""

    start: BatchEnv
    allowed: Array
    followed: Finished
    broken: Finished


class Trial:
    """One design's situations so far. A hand gives at most one, its first, so that they are independent."""

    def __init__(self, design: Design, agent: Agent, probes: Mapping[str, Callable[[Arms], Array]]) -> None:
        self.design = design
        self.hands = self.found = 0
        self.situations = np.zeros(0, SITUATION)
        self.probed = {name: np.zeros(0) for name in probes}
        self._probes = probes
        self._agent = agent if design.setting.brownstown else with_brownstown(agent, False)
        self.table = following(self._agent, design.setting.agreed)
        self._waiting: list[tuple[Array, Array, Array]] = []

    def add(self, tables: Array, allowed: Array, score: Array) -> None:
        self._waiting.append((tables, allowed, score))
        self.found += len(tables)
        if self.found - len(self.situations) >= _PLAYED_AT_ONCE:
            self.play_waiting()

    def play_waiting(self) -> None:
        if not self._waiting:
            return
        agent, records = self._agent, np.zeros(self.found - len(self.situations), SITUATION)
        pieces, allowed_sets, scores = zip(*self._waiting, strict=True)
        start = resume(agent.rules, np.concatenate(pieces, out=np.empty(len(records), TABLE)), agent.threads)
        allowed, wanted = np.concatenate(allowed_sets), agent.act(start.view(agent.sees_all))
        follower = following(agent, self.design.setting.agreed + self.design.follow_up)
        followed = self._arm(start, wanted, allowed, follower)
        broken = self._arm(start, wanted, start.tables["legal"] & ~allowed, self.table)

        records["seat"], records["dealer"] = start.tables["player"], start.tables["dealer"]
        records["score"], records["agrees"] = np.concatenate(scores), allowed >> wanted & 1
        records["followed"], records["broken"] = followed.points, broken.points
        self.situations, self._waiting = np.concatenate([self.situations, records]), []
        for name, probe in self._probes.items():
            self.probed[name] = np.append(self.probed[name], probe(Arms(start, allowed, followed, broken)))

    def _arm(self, start: BatchEnv, wanted: Array, choices: Array, table: Agent) -> Finished:
        """Make the agent's own choice if it is among ``choices``, or else the best of them, and play on."""
        batch, actions = start[:], wanted.copy()
        if len(rows := np.flatnonzero(choices >> wanted & 1 == 0)):
            view, second_best = batch.view(rows=rows), np.empty_like(rows)
            if isinstance(self._agent, NetworkAgent):  # only a network ranks the actions that it does not take
                view.tables["legal"] = choices[rows]
                second_best = self._agent.act(view)
            else:
                choose_among(batch.games, view.tables, choices[rows], second_best)
            actions[rows] = second_best
        batch.step(actions)
        finish(batch, table)
        return batch.finished()


def following(agent: Agent, ploys: tuple[str, ...]) -> Agent:
    """The agent, bound to these ploys and no others."""
    return Columbus.over(agent, agent.rules, ploys=False, **dict.fromkeys(ploys, True)) if ploys else agent


def run_trials(trials: Sequence[Trial], dealing: Dealing, hands: int, situations: int, progress: Progress) -> None:
    """Deal until each trial has enough situations, or the hands run out. No trial's result depends on the others."""
    by_setting: dict[Setting, list[Trial]] = defaultdict(list)
    for trial in trials:
        by_setting[trial.design.setting].append(trial)
    for group in by_setting.values():
        for batch in dealing.batches(group[0].table, hands):
            if not (wanting := [trial for trial in group if trial.found < situations]):
                break
            _search(batch, wanting)
            progress(float(np.mean([min(max(each.found / situations, each.hands / hands), 1) for each in trials])))
        for trial in group:
            trial.play_waiting()


def _search(batch: BatchEnv, trials: list[Trial]) -> None:
    """Play a batch on for as long as a situation may arise, for trials that share a setting."""
    table, stakes = trials[0].table, trials[0].design.setting.stakes
    rows, scores = np.arange(len(batch)), batch.tables["score"][:, :2].copy()
    if stakes:
        batch.tables["score"] = 0
    unmet = np.ones((len(trials), len(batch)), np.bool_)
    ends = (OVER, PLAY) if all(trial.design.bidding_only for trial in trials) else (OVER,)
    while len(rows):
        turn = Turn(batch.view(), scores[rows], stakes)
        in_auction = (batch.tables["phase"] != PLAY) & (batch.tables["gone"] == 0)
        for trial, still_unmet in zip(trials, unmet, strict=True):
            allowed = trial.design.advice(turn)
            if (met := (allowed != SILENT) & still_unmet[rows] & (in_auction | (not trial.design.bidding_only))).any():
                still_unmet[rows[met]] = False
                trial.add(take(batch.tables, met), allowed[met], turn.score[met])
        batch.step(table.act(batch.view(reveal=True) if table.sees_all else turn.view))
        going = ~np.isin(batch.tables["phase"], ends)
        batch, rows = batch[going], rows[going]
    for trial in trials:
        trial.hands += len(scores)

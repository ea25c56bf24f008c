"""Controlled experiments: find where a ploy applies in self-play, then play on both following it and breaking it."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.playout import finish, play_out
from euchre_env.agents.rulebased.columbus import Columbus
from euchre_env.agents.rulebased.ploys.moment import NOT_APPLICABLE
from euchre_env.agents.specs import load
from euchre_env.envs.batch import BatchEnv
from euchre_env.experiments.studies.deals import Dealing, with_brownstown
from euchre_env.experiments.studies.designs import Design, PloyQuery, Setting
from euchre_env.state.finished import Finished
from euchre_env.state.situation import member_mask
from euchre_env.util.types import Array, Progress

_PLAYED_AT_ONCE = 4096

# One situation in which a ploy applied. `followed` and `broken` are the hand's points in the two arms; they and `score`
# are indexed by side. `agrees` is whether the agent would have followed the ploy unprompted.
SITUATION = np.dtype(
    [("seat", "i1"), ("dealer", "i1"), ("score", "i2", 2), ("followed", "i1", 2), ("broken", "i1", 2), ("agrees", "?")]
)


class Arms(NamedTuple):
    """Some situations, and how their hands ended in each arm of the trial: following the ploy, and breaking it."""

    start: BatchEnv
    allowed: Array  # the bit set of actions that the ploy allows at each table
    followed: Finished
    broken: Finished


class PloyTrial:
    """The situations found so far for one design, and their results.

    Only the first situation in each hand is used, so that the situations are independent. ``probes`` are the functions
    of the claims that are measured on this trial, and ``probed`` collects their values.
    """

    def __init__(self, design: Design, agent: Agent, probes: Mapping[str, Callable[[Arms], Array]]) -> None:
        self.design = design
        self.hands = self.found = 0
        self.situations = np.zeros(0, SITUATION)
        self.probed = {name: np.zeros(0) for name in probes}
        self._probes = probes
        self._agent = agent if design.setting.brownstown else with_brownstown(agent, False)
        self.table = following(self._agent, design.setting.agreed)
        # Only a network can rank the actions that it would not take. For any other agent, the heuristic ranks them.
        self._ranker = self._agent if agent.is_network else load("heuristic", self._agent.rules)
        self._waiting: list[tuple[BatchEnv, Array, Array]] = []

    def add(self, tables: BatchEnv, allowed: Array, score: Array) -> None:
        """Queue situations, with the actions that the ploy allows and the real scores. A full queue is played out."""
        self._waiting.append((tables, allowed, score))
        self.found += len(tables)
        if self.found - len(self.situations) >= _PLAYED_AT_ONCE:
            self.play_waiting()

    def play_waiting(self) -> None:
        """Play out the queued situations in both arms, and record the results."""
        if not self._waiting:
            return
        agent, records = self._agent, np.zeros(self.found - len(self.situations), SITUATION)
        pieces, allowed_sets, scores = zip(*self._waiting, strict=True)
        start, allowed = BatchEnv.concatenate(pieces), np.concatenate(allowed_sets)
        wanted = next(play_out(start, agent)).actions
        within = member_mask(allowed, len(start.action_names))
        follower = following(agent, self.design.setting.agreed + self.design.follow_up)
        followed, broken = self._arm(start, wanted, within, follower), self._arm(start, wanted, ~within, self.table)

        records["seat"], records["dealer"] = start.player, start.dealer
        records["score"], records["agrees"] = np.concatenate(scores), allowed >> wanted & 1
        records["followed"], records["broken"] = followed.points, broken.points
        self.situations, self._waiting = np.concatenate([self.situations, records]), []
        for name, probe in self._probes.items():
            self.probed[name] = np.append(self.probed[name], probe(Arms(start, allowed, followed, broken)))

    def _arm(self, start: BatchEnv, wanted: Array, choices: Array, table: Agent) -> Finished:
        """Take the ``wanted`` action if it is among ``choices``, or else the best of them, and finish the hands."""
        batch, actions = start[:], wanted.copy()
        if (overruled := ~choices[np.arange(len(batch)), wanted]).any():
            actions[overruled] = self._ranker.act(batch.view(rows=overruled).restricted(choices[overruled]))
        batch.step(actions)
        finish(batch, table)
        return batch.finished()


def following(agent: Agent, ploys: tuple[str, ...]) -> Agent:
    """Return the agent, made to follow these ploys and no others."""
    return Columbus.over(agent, agent.rules, ploys=False, **dict.fromkeys(ploys, True)) if ploys else agent


def run_trials(trials: Sequence[PloyTrial], dealing: Dealing, hands: int, situations: int, progress: Progress) -> None:
    """Deal until each trial has ``situations`` situations, or ``hands`` run out. No trial affects another's result."""
    by_setting: dict[Setting, list[PloyTrial]] = defaultdict(list)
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


def _search(batch: BatchEnv, trials: list[PloyTrial]) -> None:
    """Play a batch in self-play, and add each hand's first situation to each trial. The trials must share a setting."""
    table, stakes = trials[0].table, trials[0].design.setting.stakes
    scores = batch.score
    if stakes:
        batch.set_score([0, 0])
    unmet = np.ones((len(trials), len(batch)), np.bool_)
    ends = ("over", "play") if all(trial.design.bidding_only for trial in trials) else ("over",)
    for turn in play_out(batch, table, until=lambda tables: tables.in_phase(*ends)):
        view, rows = turn.view, turn.rows
        query = PloyQuery(view, scores[rows], stakes)
        in_auction = ~view.in_phase("play") & (view.cards_played == 0)
        for trial, still_unmet in zip(trials, unmet, strict=True):
            allowed = trial.design.advice(query)
            if (
                met := (allowed != NOT_APPLICABLE) & still_unmet[rows] & (in_auction | (not trial.design.bidding_only))
            ).any():
                still_unmet[rows[met]] = False
                trial.add(turn.batch[met], allowed[met], query.score[met])
    for trial in trials:
        trial.hands += len(scores)

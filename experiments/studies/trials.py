"""Controlled experiments: find where a ploy applies in self-play, then play on both following it and breaking it."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.lineups import Lineup
from euchre_env.agents.evaluation.playout import finish, play_out
from euchre_env.agents.rulebased.columbus import Columbus
from euchre_env.agents.rulebased.ploys.moment import NOT_APPLICABLE
from euchre_env.agents.specs import load
from euchre_env.envs.batch import BatchEnv
from euchre_env.experiments.studies.breakdowns import Breakdown
from euchre_env.experiments.studies.deals import Dealing, with_brownstown
from euchre_env.experiments.studies.designs import Design, PloyQuery, Setting
from euchre_env.state.finished import Finished
from euchre_env.state.situation import member_mask
from euchre_env.util.types import Array, Progress

_PLAYED_AT_ONCE = 4096

# One situation in which a ploy applied. `followed` and `broken` are the hand's points in the two arms; they and `score`
# are indexed by side. `agrees` is whether the agent would have followed the ploy unprompted. `group` is its group in a
# breakdown, and `is_first` whether it was the first in its hand, of any group.
SITUATION = np.dtype(
    [
        ("seat", "i1"),
        ("dealer", "i1"),
        ("score", "i2", 2),
        ("followed", "i1", 2),
        ("broken", "i1", 2),
        ("agrees", "?"),
        ("group", "i2"),
        ("is_first", "?"),
    ]
)


class Arms(NamedTuple):
    """Some situations, and how their hands ended in each arm of the trial: following the ploy, and breaking it."""

    start: BatchEnv
    allowed: Array  # the bit set of actions that the ploy allows at each table
    followed: Finished
    broken: Finished


class PloyTrial:
    """The situations found so far for one design, and their results.

    Only the first situation in each hand is used, so that the situations are independent. Likewise each group of a
    breakdown uses its own first in each hand. ``probes`` are the functions of the claims that are measured on this
    trial, and ``probed`` collects their values.
    """

    def __init__(self, design: Design, agent: Agent, probes: Mapping[str, Callable[[Arms], Array]]) -> None:
        self.design = design
        self.hands = self.found = 0
        self.seats = _seats_studied(agent)
        self._records = np.zeros(0, SITUATION)
        self.probed = {name: np.zeros(0) for name in probes}
        self._probes = probes
        self._agent = agent if design.setting.brownstown else with_brownstown(agent, False)
        self.table = _table_following(self._agent, design.setting.agreed)
        own = self._agent.own if isinstance(self._agent, Lineup) else self._agent
        # Only a network can rank the actions that it would not take. For any other agent, the heuristic ranks them.
        self._ranker = own if own.is_network else load("heuristic", self._agent.rules)
        self._waiting: list[tuple[BatchEnv, Array, Array]] = []

    @property
    def situations(self) -> Array:
        """The first situation of each hand, as `SITUATION` records."""
        return np.asarray(self._records[self._records["is_first"]])

    def by_group(self) -> dict[int, Array]:
        """Return the situations of each group that has any, in the groups' order."""
        groups = self._records["group"]
        return {group: self._records[groups == group] for group in np.unique(groups).tolist()}

    def add(self, tables: BatchEnv, allowed: Array, score: Array, group: Array, is_first: Array) -> None:
        """Queue situations, with the actions that the ploy allows and the real scores. A full queue is played out."""
        records = np.zeros(len(tables), SITUATION)
        records["seat"], records["dealer"], records["score"] = tables.player, tables.dealer, score
        records["group"], records["is_first"] = group, is_first
        self._waiting.append((tables, allowed, records))
        self.found += int(is_first.sum())
        if sum(len(each) for each, _, _ in self._waiting) >= _PLAYED_AT_ONCE:
            self.play_waiting()

    def play_waiting(self) -> None:
        """Play out the queued situations in both arms, and record the results."""
        if not self._waiting:
            return
        agent, design, (pieces, *arrays) = self._agent, self.design, zip(*self._waiting, strict=True)
        start, (allowed, records) = BatchEnv.concatenate(pieces), map(np.concatenate, arrays)
        wanted = next(play_out(start, agent)).actions
        within = member_mask(allowed, len(start.action_names))
        follower = _table_following(agent, design.setting.agreed, design.follow_up, bool(design.partner_knew))
        followed, broken = self._arm(start, wanted, within, follower), self._arm(start, wanted, ~within, self.table)

        records["agrees"], records["followed"], records["broken"] = (
            allowed >> wanted & 1,
            followed.points,
            broken.points,
        )
        self._records, self._waiting = np.concatenate([self._records, records]), []
        if (first := records["is_first"]).any():
            for name, probe in self._probes.items():
                arms = Arms(start[first], allowed[first], followed[first], broken[first])
                self.probed[name] = np.append(self.probed[name], probe(arms))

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


def _seats_studied(table: Agent) -> Array:
    """Return a mask of the seats whose decisions are put on trial. In a line-up they are those of its own agent."""
    seats = np.arange(table.rules.seats)
    if not isinstance(table, Lineup):
        return seats >= 0
    return np.asarray(seats % 2 == table.seat % 2 if table.partner is table.own else seats == table.seat)


def _table_following(
    table: Agent, agreed: tuple[str, ...], follow_up: tuple[str, ...] = (), partner_follows_up: bool = False
) -> Agent:
    """Return the table, made to follow these ploys. In a line-up, only those who are party to them do."""
    if not isinstance(table, Lineup):
        return following(table, agreed + follow_up)
    partner = following(
        table.partner, agreed + follow_up if partner_follows_up or table.partner is table.own else agreed
    )
    return Lineup(following(table.own, agreed + follow_up), partner, table.opponents, table.seat)


def run_trials(
    trials: Sequence[PloyTrial],
    dealing: Dealing,
    hands: int,
    situations: int,
    progress: Progress,
    breakdown: Breakdown | None = None,
) -> None:
    """Deal until each trial has ``situations`` situations, or ``hands`` run out. No trial affects another's result."""
    by_setting: dict[Setting, list[PloyTrial]] = defaultdict(list)
    for trial in trials:
        by_setting[trial.design.setting].append(trial)
    for group in by_setting.values():
        for batch in dealing.batches(group[0].table, hands):
            if not (wanting := [trial for trial in group if trial.found < situations]):
                break
            _search(batch, wanting, breakdown)
            progress(float(np.mean([min(max(each.found / situations, each.hands / hands), 1) for each in trials])))
        for trial in group:
            trial.play_waiting()


def _search(batch: BatchEnv, trials: list[PloyTrial], breakdown: Breakdown | None) -> None:
    """Play a batch, and add each hand's first situation of each group to each trial. They must share a setting."""
    table, stakes = trials[0].table, trials[0].design.setting.stakes
    scores, seats = batch.score, batch.rules.seats
    groups = breakdown.groups(batch) if breakdown else np.zeros((len(batch), seats), np.int64)
    if stakes:
        batch.set_score([0, 0])
    unmet = np.ones((len(trials), len(batch), seats), np.bool_)
    ends = ("over", "play") if all(trial.design.bidding_only for trial in trials) else ("over",)
    for turn in play_out(batch, table, until=lambda tables: tables.in_phase(*ends)):
        view, rows, movers = turn.view, turn.rows, turn.batch.player
        query = PloyQuery(view, scores[rows], stakes)
        in_auction = ~view.in_phase("play") & (view.cards_played == 0)
        for trial, still_unmet in zip(trials, unmet, strict=True):
            allowed = trial.design.advice(query)
            is_wanted = still_unmet[rows, movers] & trial.seats[movers] & (in_auction | (not trial.design.bidding_only))
            if (met := (allowed != NOT_APPLICABLE) & is_wanted).any():
                hands, group = rows[met], groups[rows[met], movers[met]]
                trial.add(turn.batch[met], allowed[met], query.score[met], group, still_unmet[hands].all(axis=1))
                still_unmet[hands] &= groups[hands] != group[:, None]
    for trial in trials:
        trial.hands += len(scores)

"""`play`: a person against agents, in the terminal."""

import secrets
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from rich.console import Console

from euchre_env import records
from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.provenance import provenance
from euchre_env.agents.specs import AgentLike, load
from euchre_env.engine.table import RUNNING, TABLE, TRUNCATED
from euchre_env.envs.batch import BatchEnv
from euchre_env.errors import EuchreError
from euchre_env.experiments.common.default_agent import Adviser, adviser_for
from euchre_env.experiments.terminal.answers import understand
from euchre_env.experiments.terminal.autosave import Saver
from euchre_env.experiments.terminal.narration import PERSON, Narrator
from euchre_env.records.egn import MAX_DEALS
from euchre_env.rules.definition import Rules, RulesLike
from euchre_env.rules.explain import explain, summary
from euchre_env.state.finished import Finished
from euchre_env.state.situation import FACE_DOWN, Move, Situation, called_score
from euchre_env.state.view import view_of
from euchre_env.util.files import PathLike
from euchre_env.util.types import Array

LONGEST_PAUSE = 10

_HELP = "Type a move's number or its name (pass, hearts, Jh, 10c). Also: ? for a hint, rules, help, quit."


@dataclass
class Sitting:
    """One match, as far as it got."""

    batch: BatchEnv = field(repr=False)
    agents: list[Agent]  # clockwise from the person's left
    adviser: Adviser
    seed: int
    ended: list[Array] = field(default_factory=list, repr=False)  # each hand's table

    @property
    def hands(self) -> Finished:
        return Finished(self.batch.rules, np.concatenate([np.empty(0, TABLE), *self.ended], dtype=TABLE))

    @property
    def score(self) -> list[int]:
        """By side, the person's first."""
        return [int(points) for points in called_score(self.batch.rules, self.batch.tables["score"])[0]]

    @property
    def result(self) -> str:
        """For the person: ``won``, ``shared``, ``lost``, ``truncated``, or ``left`` before the end."""
        status, winners = self.batch.tables["status"][0], int(self.batch.tables["winners"][0])
        if status in (RUNNING, TRUNCATED):
            return "left" if status == RUNNING else "truncated"
        return "won" if winners == 1 << PERSON else "shared" if winners >> PERSON & 1 else "lost"

    def to_dict(self) -> dict[str, Any]:
        return {
            "result": self.result,
            "score": self.score,
            "hands": len(self.ended),
            "agents": [agent.describe() for agent in self.agents],
            "hints": self.adviser.agent.describe(),
            **provenance(self.batch.rules, self.seed),
        }


def play(
    *specs: AgentLike,
    partner: AgentLike | None = None,
    hints: AgentLike | None = None,
    rules: RulesLike = "standard",
    seed: int | None = None,
    record: PathLike | None = None,
    pause: float = 0,
    threads: int | None = None,
    ask: Callable[[], str] | None = None,
    console: Console | None = None,
) -> Sitting:
    """Seat a person at a match. ``specs`` are one agent for every other seat, or one for each, from his left.

    ``ask`` returns each line that he types. The end of input leaves the table, as ``quit`` does.
    """
    rules, console = Rules.of(rules), console or Console()
    if not 0 <= pause <= LONGEST_PAUSE:
        raise EuchreError(f"the pause must be from 0 to {LONGEST_PAUSE} seconds, not {pause}")
    if record is not None:
        records.require_recordable(rules)
    saver = None if record is None else Saver(record)
    seed = secrets.randbelow(10**6) if seed is None else seed
    batch = BatchEnv(1, rules, "match", seed, autoreset=False, purpose="reporting", observations=False)
    batch.deal()
    lineup = _line_up(rules, specs, partner)
    adviser = adviser_for(rules, seed, threads, hints)
    default = adviser if hints is None or None not in lineup else adviser_for(rules, seed, threads)
    agents = [default.agent if spec is None else load(spec, rules, seed, threads) for spec in lineup]

    sitting, narrator = Sitting(batch, agents, adviser, seed), Narrator(rules, console)
    ask = ask or (lambda: console.input("> "))
    _welcome(sitting, narrator, default.note)
    for path in saver.interrupted() if saver else ():
        narrator.say(f"An interrupted match is kept in {path}.")
    try:
        while batch.tables["status"][0] == RUNNING:
            _play_hand(sitting, narrator, ask, pause)
            if saver:
                _save_so_far(sitting, narrator, saver)
            time.sleep(2 * pause)
    except EOFError:
        pass
    finally:  # after Ctrl-C too
        _farewell(sitting, narrator)
        if saver:
            _save(sitting, narrator, saver, ask)
    return sitting


def _line_up(rules: Rules, specs: Sequence[AgentLike], partner: AgentLike | None) -> list[AgentLike | None]:
    others = rules.seats - 1
    if len(specs) not in (0, 1, others):
        raise EuchreError(f"give one agent for all of the other seats, or {others} from your left, not {len(specs)}")
    lineup: list[AgentLike | None] = [*specs] if len(specs) == others else [specs[0] if specs else None] * others
    if partner is not None:
        if rules.sides == rules.seats:
            raise EuchreError(f"in {rules} you have no fixed partner")
        for seat in range(rules.sides, rules.seats, rules.sides):
            lineup[seat - 1] = partner
    return lineup


def _welcome(sitting: Sitting, narrator: Narrator, note: str | None) -> None:
    narrator.say(f"{narrator.rules}: {summary(narrator.rules)}. Seed {sitting.seed}.", style="bold")
    narrator.say("; ".join(f"{n}: {agent.label}" for n, agent in zip(narrator.names[1:], sitting.agents, strict=True)))
    if note:
        narrator.say(f"Note: {note}.")
    narrator.say(_HELP, style="dim")


def _play_hand(sitting: Sitting, narrator: Narrator, ask: Callable[[], str], pause: float) -> None:
    batch, rules, over = sitting.batch, sitting.batch.rules, False
    seen = batch.view(seat=PERSON).situation()
    narrator.new_hand(len(sitting.ended) + 1, seen)
    if rules.games_to_win > 1:
        narrator.say(f"Games: {narrator.tally(batch.tables['games'][0, : rules.sides].tolist())}")
    while not over:
        seat = int(batch.tables["player"][0])
        if seat == PERSON and len(seen.legal) > 1:
            action = batch.action_names.index(_ask_for_move(sitting, seen, narrator, ask))
        else:
            time.sleep(pause)
            action = (
                batch.action_names.index(seen.legal[0]) if seat == PERSON else _act(sitting.agents[seat - 1], batch)
            )
        over = bool(batch.step([action]).hand_over[0])
        if over:
            sitting.ended.append(batch.finished().tables)
        view = view_of(rules, batch.ended if over else batch.tables, np.array([PERSON]))
        visible = view.history().actions[0, view.tables["moves"][0] - 1] == action
        before, seen = seen, view.situation()
        narrator.move(before, seen, Move(seat, batch.action_names[action] if visible else FACE_DOWN))
    narrator.hand_over(batch.finished())


def _act(agent: Agent, batch: BatchEnv) -> int:
    return int(agent.act(batch.view(agent.sees_all))[0])


def _ask_for_move(sitting: Sitting, seen: Situation, narrator: Narrator, ask: Callable[[], str]) -> str:
    narrator.question(seen)
    while True:
        try:
            typed = ask().strip()
        except UnicodeDecodeError:
            typed = ""
        if (word := typed.lower()) in ("quit", "q", "exit"):
            raise EOFError
        if word in ("?", "hint"):
            adviser = sitting.adviser.agent
            hint = sitting.batch.action_names[_act(adviser, sitting.batch)]
            narrator.say(f"Hint from {adviser.label}: ", narrator.shown(hint), style="green")
        elif word in ("rules", "help"):
            narrator.say(explain(seen.rules) if word == "rules" else _HELP)
        elif typed:
            try:
                return understand(typed, seen)
            except EuchreError as error:
                narrator.say(str(error), style="yellow")
        narrator.choices(seen)


def _farewell(sitting: Sitting, narrator: Narrator) -> None:
    words = {
        "won": "You won",
        "shared": "You shared the win",
        "lost": "You lost",
        "truncated": f"The match reached its cap of {narrator.rules.max_hands} hands",
        "left": "You left the table",
    }
    narrator.say()
    narrator.say(f"{words[sitting.result]}: {narrator.tally(sitting.score)}.", style="bold")


def _save_so_far(sitting: Sitting, narrator: Narrator, saver: Saver) -> None:
    try:
        saver.save_so_far(_record(sitting, narrator))
    except EuchreError as error:  # the match goes on, and the next save holds these hands too
        narrator.say(f"Not saved yet: {error}. It is tried again after each hand.", style="yellow")


def _save(sitting: Sitting, narrator: Narrator, saver: Saver, ask: Callable[[], str]) -> None:
    if not sitting.ended:
        narrator.say("No hand was finished, so nothing is recorded.")
        return
    record = _record(sitting, narrator)
    while True:
        try:
            saver.finish(record)
            break
        except EuchreError as error:
            if saver.holds(record) or not _wants_another_try(error, narrator, ask):
                raise
    hands = len(record.deals)
    narrator.say(f"Recorded {hands} hand{'s' * (hands > 1)} in {saver.path}, for euchre review.")


def _wants_another_try(error: EuchreError, narrator: Narrator, ask: Callable[[], str]) -> bool:
    """Some hands are only in memory, so the person gets the chance to make room for them."""
    narrator.say(f"Not saved: {error}. Press Enter to try again, or type quit.", style="yellow")
    try:
        return not ask().strip()
    except EOFError:
        return False


def _record(sitting: Sitting, narrator: Narrator) -> records.Record:
    names = ["You", *(f"{name} ({a.label})" for name, a in zip(narrator.names[1:], sitting.agents, strict=True))]
    return records.record_of(sitting.hands[:MAX_DEALS], names, title=f"euchre play, seed {sitting.seed}")

"""The `play` function, in which a person plays a match against agents in the terminal."""

import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from rich.console import Console

from euchre_env import records
from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.playout import Turn, play_out
from euchre_env.agents.evaluation.provenance import provenance
from euchre_env.agents.specs import AgentLike, load
from euchre_env.envs.batch import BatchEnv
from euchre_env.errors import EuchreError
from euchre_env.experiments.common.adviser import Adviser, adviser_for
from euchre_env.experiments.terminal.answers import understand
from euchre_env.experiments.terminal.autosave import Saver
from euchre_env.experiments.terminal.narration import PERSON, Narrator
from euchre_env.records.egn import MAX_DEALS
from euchre_env.rules.definition import Rules, RulesLike
from euchre_env.rules.explain import explain, summary
from euchre_env.state.finished import Finished
from euchre_env.state.situation import FACE_DOWN, Move, Situation
from euchre_env.state.view import View
from euchre_env.util.files import PathLike
from euchre_env.util.types import Array

LONGEST_PAUSE = 10

_HELP = "Type a move's number or its name (pass, hearts, Jh, 10c). Also: ? for a hint, rules, help, quit."


@dataclass
class Sitting:
    """A person's match, finished or not, as `play` returns it.

    Attributes
    ----------
    batch
        The table, at which the person has seat 0.
    agents
        The agents in the other seats, clockwise from the person's left.
    adviser
        The agent that gives hints, and how it was chosen.
    seed
        The seed of the deals and the agents.
    finished
        The result of each finished hand.
    """

    batch: BatchEnv = field(repr=False)
    agents: list[Agent]
    adviser: Adviser
    seed: int
    finished: list[Finished] = field(default_factory=list, repr=False)

    @property
    def hands(self) -> Finished:
        """All the finished hands, with one row for each."""
        return Finished.concatenate(self.finished or [self.batch.finished(slice(0))])

    @property
    def score(self) -> list[int]:
        """The score by side, with the person's side first."""
        return [int(points) for points in self.batch.score[0]]

    @property
    def result(self) -> str:
        """The person's result: ``won``, ``shared``, ``lost``, ``truncated``, or ``left`` if they quit early."""
        if self.batch.running[0]:
            return "left"
        if self.batch.truncated[0]:
            return "truncated"
        winners = self.batch.winners[0]
        if not winners[PERSON]:
            return "lost"
        return "won" if winners.sum() == 1 else "shared"

    def to_dict(self) -> dict[str, Any]:
        """Convert the result to JSON values, as ``euchre play --json`` prints it.

        Returns
        -------
        dict
            The result, the score, the number of hands, the agents and the provenance.
        """
        return {
            "result": self.result,
            "score": self.score,
            "hands": len(self.finished),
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
    """Let a person play a match against agents in the terminal.

    Parameters
    ----------
    *specs
        One agent for all the other seats, or one for each, clockwise from the person's left. By default `champion`, or
        ``ismcts`` where `champion` cannot play the rules.
    partner
        The agent for the person's partner, in place of the one that ``specs`` gives.
    hints
        The agent that gives hints. It has the same default as ``specs``.
    rules
        The game.
    seed
        Seeds the deals and the agents. By default a new seed is drawn each time.
    record
        An EGN file in which to save the finished hands.
    pause
        The seconds to wait before each move that the person is not asked for, from 0 to 10.
    threads
        The number of threads; by default one for each core.
    ask
        Returns each line that the person types; by default it reads the console. If it raises `EOFError`, the match
        ends as it does after ``quit``.
    console
        The rich console to print to.

    Returns
    -------
    Sitting
        The match, as far as it was played.

    Raises
    ------
    EuchreError
        If the agents do not fit the seats, ``pause`` is out of range, or the record cannot be saved, as when its file
        already exists or EGN cannot describe the game.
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
    turns = play_out(batch, [_Person(sitting, narrator, ask), *agents], np.arange(rules.seats)[None])
    try:
        while batch.running[0]:
            _play_hand(sitting, narrator, turns, pause)
            if saver:
                _save_so_far(sitting, narrator, saver)
            time.sleep(2 * pause)
    except EOFError:
        pass
    finally:  # also runs after Ctrl-C
        _announce_result(sitting, narrator)
        if saver:
            _save(sitting, narrator, saver, ask)
    return sitting


def _line_up(rules: Rules, specs: Sequence[AgentLike], partner: AgentLike | None) -> list[AgentLike | None]:
    """Return the agent for each other seat, from the person's left. None stands for the default agent."""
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


class _Person(Agent):
    """An agent that asks the person for each move, unless the move is forced."""

    def __init__(self, sitting: Sitting, narrator: Narrator, ask: Callable[[], str]) -> None:
        super().__init__("You", sitting.batch.rules, sitting.seed, threads=1)
        self._sitting, self._narrator, self._ask = sitting, narrator, ask

    def choose(self, view: View) -> Array:
        seen = view.situation()
        name = _ask_for_move(self._sitting, seen, self._narrator, self._ask) if len(seen.legal) > 1 else seen.legal[0]
        return np.array([self.action_names.index(name)])


def _play_hand(sitting: Sitting, narrator: Narrator, turns: Iterator[Turn], pause: float) -> None:
    """Take the match's ``turns`` until a hand ends, and narrate them."""
    batch, over = sitting.batch, False
    seen = batch.view(seat=PERSON).situation()
    narrator.new_hand(len(sitting.finished) + 1, seen)
    if batch.rules.games_to_win > 1:
        narrator.say(f"Games: {narrator.tally(batch.games_won[0].tolist())}")
    while not over:
        turn, seat = next(turns), int(batch.player[0])
        if len(seen.legal) <= 1:  # the person is not about to be asked
            time.sleep(pause)
        over, action = bool(turn.play().hand_over[0]), turn.actions[0]
        if over:
            sitting.finished.append(batch.finished())
        view = sitting.finished[-1].view(PERSON) if over else batch.view(seat=PERSON)
        visible = view.history().actions[0, view.moves_made[0] - 1] == action
        before, seen = seen, view.situation()
        narrator.move(before, seen, Move(seat, batch.action_names[action] if visible else FACE_DOWN))
    narrator.hand_over(batch.finished())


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
            hint = sitting.batch.action_names[next(play_out(sitting.batch, adviser)).actions[0]]
            narrator.say(f"Hint from {adviser.label}: ", narrator.shown(hint), style="green")
        elif word in ("rules", "help"):
            narrator.say(explain(seen.rules) if word == "rules" else _HELP)
        elif typed:
            try:
                return understand(typed, seen)
            except EuchreError as error:
                narrator.say(str(error), style="yellow")
        narrator.choices(seen)


def _announce_result(sitting: Sitting, narrator: Narrator) -> None:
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
    except EuchreError as error:  # carry on with the match, since the next save includes these hands too
        narrator.say(f"Not saved yet: {error}. It is tried again after each hand.", style="yellow")


def _save(sitting: Sitting, narrator: Narrator, saver: Saver, ask: Callable[[], str]) -> None:
    if not sitting.finished:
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
    """Ask whether to retry a failed save. Some hands are only in memory, so the person may want to free disk space."""
    narrator.say(f"Not saved: {error}. Press Enter to try again, or type quit.", style="yellow")
    try:
        return not ask().strip()
    except EOFError:
        return False


def _record(sitting: Sitting, narrator: Narrator) -> records.Record:
    names = ["You", *(f"{name} ({a.label})" for name, a in zip(narrator.names[1:], sitting.agents, strict=True))]
    return records.record_of(sitting.hands[:MAX_DEALS], names, title=f"euchre play, seed {sitting.seed}")

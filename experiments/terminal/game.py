"""The `play` function, in which a person plays a match against agents in the terminal."""

import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

import numpy as np
from rich.console import Console

from euchre_env import records
from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.playout import Turn, play_out
from euchre_env.agents.memory import Memories
from euchre_env.agents.specs import AgentLike, for_each_seat, load
from euchre_env.envs.batch import BatchEnv
from euchre_env.errors import EuchreError, require_switches
from euchre_env.experiments.common.adviser import adviser_for
from euchre_env.experiments.terminal.answers import understand
from euchre_env.experiments.terminal.autosave import Saver
from euchre_env.experiments.terminal.narration import PERSON, Narrator
from euchre_env.experiments.terminal.sitting import Sitting, TimedMove
from euchre_env.rules.definition import Rules, RulesLike
from euchre_env.rules.explain import explain, summary
from euchre_env.state.situation import FACE_DOWN, Move, Situation
from euchre_env.state.view import View
from euchre_env.util.files import PathLike
from euchre_env.util.types import Array

LONGEST_PAUSE = 10
NO_HINTS = "none"


def play(
    *specs: AgentLike,
    partner: AgentLike | None = None,
    hints: AgentLike | None = None,
    blind: bool = False,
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
        The agent that gives hints. It has the same default as ``specs``, and ``"none"`` allows no hints.
    blind
        Whether to keep the agents' names and the seed off the screen. The record and the result still have them.
    rules
        The game.
    seed
        Seeds the deals and the agents. By default a new seed is drawn each time.
    record
        An EGN file in which to save the finished hands, with the time of each move and any hint taken.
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
    require_switches(blind=blind)
    if not 0 <= pause <= LONGEST_PAUSE:
        raise EuchreError(f"the pause must be from 0 to {LONGEST_PAUSE} seconds, not {pause}")
    if record is not None:
        records.require_recordable(rules)
    saver = None if record is None else Saver(record)
    seed = secrets.randbelow(10**6) if seed is None else seed
    batch = BatchEnv(1, rules, "match", seed, autoreset=False, purpose="reporting", observations=False)
    batch.deal()
    lineup = _line_up(rules, specs, partner)
    default_adviser = cache(partial(adviser_for, rules, seed, threads))
    if isinstance(hints, str) and hints.strip().lower() == NO_HINTS:
        adviser = None
    else:
        adviser = default_adviser() if hints is None else adviser_for(rules, seed, threads, hints)
    agents = [load(default_adviser().agent if spec is None else spec, rules, seed, threads) for spec in lineup]
    uses_default = hints is None or any(spec is None for spec in lineup)

    sitting, narrator = Sitting(batch, agents, adviser, seed, blind=blind), Narrator(rules, console)
    ask = ask or (lambda: console.input("> "))
    _welcome(sitting, narrator, default_adviser().note if uses_default else None)
    for path in saver.interrupted() if saver else ():
        narrator.say(f"An interrupted match is kept in {path}.")
    memories = _memories(sitting)
    person = _Person(sitting, narrator, ask, memories)
    turns = play_out(batch, [person, *agents], np.arange(rules.seats)[None], memories=memories)
    try:
        while batch.running[0]:
            _play_hand(sitting, narrator, person, turns, pause)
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
        lineup[rules.sides - 1 :: rules.sides] = for_each_seat(partner, rules.seats // rules.sides - 1)
    return lineup


def _memories(sitting: Sitting) -> Memories:
    """Start the agents' memories. The adviser's is for the person's seat, and follows the person's moves."""
    seated = [sitting.adviser.agent if sitting.adviser else None, *sitting.agents]
    return Memories.of({agent: np.array([[each is agent for each in seated]]) for agent in seated if agent is not None})


def _welcome(sitting: Sitting, narrator: Narrator, note: str | None) -> None:
    game = f"{narrator.rules}: {summary(narrator.rules)}."
    narrator.say(game if sitting.blind else f"{game} Seed {sitting.seed}.", style="bold")
    if not sitting.blind:
        seats = zip(narrator.names[1:], sitting.agents, strict=True)
        narrator.say("; ".join(f"{name}: {agent.label}" for name, agent in seats))
        if note:
            narrator.say(f"Note: {note}.")
    narrator.say(_help(sitting), style="dim")


def _help(sitting: Sitting) -> str:
    hint = "? for a hint, " if sitting.adviser else ""
    return f"Type a move's number or its name (pass, hearts, Jh, 10c). Also: {hint}rules, help, quit."


class _Person(Agent):
    """An agent that asks the person for each move, unless the move is forced. ``hint`` is the one last shown."""

    def __init__(self, sitting: Sitting, narrator: Narrator, ask: Callable[[], str], memories: Memories) -> None:
        super().__init__("You", sitting.batch.rules, sitting.seed, threads=1)
        self._sitting, self._narrator, self._ask, self._memories = sitting, narrator, ask, memories
        self.hint: str | None = None

    def choose(self, view: View) -> Array:
        seen = view.situation()
        return np.array([self.action_names.index(self._ask_for_move(seen) if len(seen.legal) > 1 else seen.legal[0])])

    def _ask_for_move(self, seen: Situation) -> str:
        narrator = self._narrator
        narrator.question(seen)
        while True:
            try:
                typed = self._ask().strip()
            except UnicodeDecodeError:
                typed = ""
            if (word := typed.lower()) in ("quit", "q", "exit"):
                raise EOFError
            if word in ("?", "hint"):
                self._show_hint()
            elif word in ("rules", "help"):
                narrator.say(explain(seen.rules) if word == "rules" else _help(self._sitting))
            elif typed:
                try:
                    return understand(typed, seen)
                except EuchreError as error:
                    narrator.say(str(error), style="yellow")
            narrator.choices(seen)

    def _show_hint(self) -> None:
        sitting, narrator = self._sitting, self._narrator
        if sitting.adviser is None:
            narrator.say("There are no hints in this match.", style="yellow")
            return
        adviser = sitting.adviser.agent
        if self.hint is None:
            memories = self._memories.fork(np.array([0]))  # so that asking changes no later hint
            self.hint = self.action_names[next(play_out(sitting.batch, adviser, memories=memories)).actions[0]]
        heading = "Hint: " if sitting.blind else f"Hint from {adviser.label}: "
        narrator.say(heading, narrator.shown(self.hint), style="green")


def _play_hand(sitting: Sitting, narrator: Narrator, person: _Person, turns: Iterator[Turn], pause: float) -> None:
    """Take the match's ``turns`` until a hand ends, and narrate and time them."""
    batch, over, number = sitting.batch, False, len(sitting.finished) + 1
    seen = batch.view(seat=PERSON).situation()
    narrator.new_hand(number, seen)
    if batch.rules.games_to_win > 1:
        narrator.say(f"Games: {narrator.tally(batch.games_won[0].tolist())}")
    while not over:
        turn, seat, person.hint = next(turns), int(batch.player[0]), None
        if len(seen.legal) <= 1:  # the person is not about to be asked
            time.sleep(pause)
        asked_at = time.perf_counter()
        action = turn.actions[0]
        seconds = round(time.perf_counter() - asked_at, 3)
        over = bool(turn.play().hand_over[0])
        view = batch.finished().view(PERSON) if over else batch.view(seat=PERSON)
        visible = view.history().actions[0, view.moves_made[0] - 1] == action
        move = Move(seat, batch.action_names[action] if visible else FACE_DOWN)
        sitting.moves.append(TimedMove(number, *move, seconds, len(seen.legal) == 1, person.hint))
        if over:
            sitting.finished.append(batch.finished())
        before, seen = seen, view.situation()
        narrator.move(before, seen, move)
    narrator.hand_over(batch.finished())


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
        saver.save_so_far(sitting.record())
    except EuchreError as error:  # carry on with the match, since the next save includes these hands too
        narrator.say(f"Not saved yet: {error}. It is tried again after each hand.", style="yellow")


def _save(sitting: Sitting, narrator: Narrator, saver: Saver, ask: Callable[[], str]) -> None:
    if not sitting.finished:
        narrator.say("No hand was finished, so nothing is recorded.")
        return
    record = sitting.record()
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

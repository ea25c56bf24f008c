"""`Sitting`: a person's match, with the time that each move took and the hints that were taken."""

from dataclasses import asdict, dataclass, field
from typing import Any

from euchre_env import records
from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.provenance import provenance
from euchre_env.agents.populations import Mix
from euchre_env.envs.batch import BatchEnv
from euchre_env.experiments.common.adviser import Adviser
from euchre_env.experiments.terminal.narration import PERSON, player_names
from euchre_env.records.annotations import annotate
from euchre_env.records.egn import MAX_DEALS
from euchre_env.state.finished import Finished

_SIGNATURE = " (euchre play)"


@dataclass(frozen=True)
class TimedMove:
    """One move of a person's match, by any seat.

    Attributes
    ----------
    hand
        The number of the hand, from 1.
    seat
        The seat that moved.
    action
        The move's name, as the person saw it. A card that another seat put face down is not named.
    seconds
        The time from asking for the move to getting it.
    forced
        Whether it was a move of the person's that had no alternative, and so was made without asking.
    hint
        The move that the adviser suggested, if the person asked.
    """

    hand: int
    seat: int
    action: str
    seconds: float
    forced: bool
    hint: str | None

    def __str__(self) -> str:
        hint = f", after the hint {self.hint}" if self.hint else ""
        return "forced" if self.forced else f"{self.seconds:.1f} s{hint}"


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
        The agent that gives hints, and how it was chosen, or None if there are no hints.
    seed
        The seed of the deals and the agents.
    finished
        The result of each finished hand.
    moves
        Every move so far, as a `TimedMove`.
    blind
        Whether the agents' names and the seed were kept from the person.
    """

    batch: BatchEnv = field(repr=False)
    agents: list[Agent]
    adviser: Adviser | None
    seed: int
    finished: list[Finished] = field(default_factory=list, repr=False)
    moves: list[TimedMove] = field(default_factory=list, repr=False)
    blind: bool = False
    _notes: list[list[tuple[records.Decision, str]]] = field(default_factory=list, init=False, repr=False)

    @property
    def seated(self) -> list[Agent]:
        """The `agents`, with each population replaced by the member that its seat drew."""
        seated = []
        for seat, agent in enumerate(self.agents, 1):
            member = agent
            while isinstance(member, Mix):
                member = member.members[member.member_of(self.batch.view(seat=seat))[0]]
            seated.append(member)
        return seated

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
            The result, the score, the number of hands, the agents, the moves and the provenance.
        """
        return {
            "result": self.result,
            "score": self.score,
            "hands": len(self.finished),
            "agents": [agent.describe() for agent in self.agents],
            "seated": [agent.label for agent in self.seated],
            "hints": self.adviser.agent.describe() if self.adviser else None,
            "blind": self.blind,
            "moves": [asdict(move) for move in self.moves],
            **provenance(self.batch.rules, self.seed),
        }

    def record(self) -> records.Record:
        """Build the record of the finished hands, up to 100. Each move's annotation gives its time and any hint.

        Returns
        -------
        Record
            The record, ready for `records.write`.
        """
        you, *others = player_names(self.batch.rules)
        names = [you, *(f"{name} ({agent.label})" for name, agent in zip(others, self.seated, strict=True))]
        conditions = ["blind" if self.blind else "", "" if self.adviser else "no hints"]
        title = ", ".join(["euchre play", f"seed {self.seed}", *filter(None, conditions)])
        record = records.record_of(self.hands[:MAX_DEALS], names, title=title)
        for hand in self.finished[len(self._notes) : MAX_DEALS]:  # each hand is replayed once, to place its notes
            (deal,) = records.replay(records.record_of(hand, names, separate=True)).deals
            moves = [move for move in self.moves if move.hand == len(self._notes) + 1]
            self._notes.append(
                [
                    (made, f"{[you, *others][made.seat]}, {made.action}: {move}")
                    for made, move in zip(deal.decisions, moves, strict=True)
                ]
            )
        for recorded, notes in zip(record.deals, self._notes, strict=True):
            annotate(recorded, notes, _SIGNATURE)
        return record

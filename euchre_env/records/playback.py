"""Replaying a record through the engine, to check its moves and score it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from euchre_env.engine.table import HIDDEN, OVER
from euchre_env.envs.batch import BatchEnv
from euchre_env.errors import EuchreError, IllegalActionError
from euchre_env.records.egn import Record, RecordedDeal
from euchre_env.records.emn import MatchRecord
from euchre_env.records.files import errors_in, read
from euchre_env.records.known_cards import Holdings
from euchre_env.records.parsed_deal import SEATS, parse_deal
from euchre_env.records.rulesets import require_recordable, rules_of
from euchre_env.records.turn_order import RecordedMove, trace
from euchre_env.rules.definition import Rules, RulesLike
from euchre_env.state.deal import Deal
from euchre_env.state.finished import Finished
from euchre_env.state.situation import members
from euchre_env.state.view import View
from euchre_env.util.files import PathLike


@dataclass(frozen=True)
class Decision:
    """One move of a replayed deal, including a forced one.

    Attributes
    ----------
    seat
        The seat that moved.
    phase
        The name of the phase, such as ``"discard"`` or ``"play"``.
    action
        The name of the action, or None for a discard that the record does not show.
    place
        The key of its annotations in the record: its index among the cards played, or else among the calls.
    trick
        The number of the trick, from 1, or None if the move is not a card played.
    view
        What the player knew before moving, or None if the record does not show all of that player's cards.
    """

    seat: int
    phase: str
    action: str | None
    place: int
    trick: int | None
    view: View | None = field(repr=False)


@dataclass(frozen=True)
class ReplayedDeal:
    """One deal of a `Replay`.

    Attributes
    ----------
    number
        Its position in the record, from 1.
    dealer
        The dealer's seat.
    upcard
        The card turned up.
    score
        Each side's score before the deal.
    hands
        For each seat, the cards known to have been dealt to it.
    decisions
        Every move, in order.
    result
        The finished hand, or None if the record stops before its end. Cards that the record does not show are filled in
        with stand-ins that fit the play.
    """

    number: int
    dealer: int
    upcard: str
    score: tuple[int, ...]
    hands: tuple[tuple[str, ...], ...]
    decisions: tuple[Decision, ...]
    result: Finished | None = field(repr=False)

    @property
    def points(self) -> tuple[int, ...]:
        """The points that each side scored, which are 0 if the deal is unfinished."""
        return (0, 0) if self.result is None else tuple(self.result.points[0].tolist())

    @property
    def score_after(self) -> tuple[int, ...]:
        """Each side's score after the deal."""
        return tuple(before + won for before, won in zip(self.score, self.points, strict=True))

    @property
    def labels(self) -> list[str]:
        """The names of the `outcome_labels` that the deal earned, judged only by the cards that the record shows."""
        if self.result is None:
            return []
        low_hand = any(sum(card[0] in "9T" for card in hand) == self.result.rules.hand_size for hand in self.hands)
        earned = [name for name, rows in self.result.labels.items() if rows[0]]
        return [name for name in earned if name != "farmers_hand" or low_hand]


@dataclass(frozen=True)
class Replay:
    """A game whose moves have been checked and scored.

    Attributes
    ----------
    record
        The record that was replayed.
    rules
        The rules that it was replayed under.
    deals
        Its deals, in order.
    final_score
        The score after the last finished deal: that of seats 0 and 2, then that of seats 1 and 3.
    """

    record: Record = field(repr=False)
    rules: Rules
    deals: tuple[ReplayedDeal, ...]
    final_score: tuple[int, ...]

    @property
    def winner(self) -> int | None:
        """The side that reached the target. None if neither did, or the game has no target."""
        best = max(self.final_score)
        return self.final_score.index(best) if self.rules.target and best >= self.rules.target else None


def replay(source: Record | PathLike, rules: RulesLike | None = None) -> Replay:
    """Check every move of a recorded game, and score it.

    Parameters
    ----------
    source
        A `Record`, or the path of an EGN file.
    rules
        Rules to use instead of the record's own.

    Returns
    -------
    Replay
        Each deal's decisions and result, and the final score.

    Raises
    ------
    IllegalActionError
        If a move breaks the rules. The message names the deal and the move.
    EuchreError
        If the source is unreadable, inconsistent or a match, or uses rules or features that are not supported.
    """
    record = source if isinstance(source, Record | MatchRecord) else read(source)
    with errors_in(None if source is record else source):
        if isinstance(record, MatchRecord):
            raise EuchreError("this is a match, not one game: use replay_match")
        return _replay(record, None if rules is None else require_recordable(rules))


def replay_match(source: MatchRecord | PathLike, rules: RulesLike | None = None) -> tuple[Replay, ...]:
    """Replay each game of a recorded match.

    Parameters
    ----------
    source
        A `MatchRecord`, or the path of an EMN file.
    rules
        Rules to use instead of each game's own.

    Returns
    -------
    tuple of Replay
        The games, in the order of their ``gameIndex``.

    Raises
    ------
    EuchreError
        If the source is a single game, or for any reason that `replay` does. The message names the game.
    """
    match = source if isinstance(source, Record | MatchRecord) else read(source)
    with errors_in(None if source is match else source):
        if isinstance(match, Record):
            raise EuchreError("this is one game, not a match: use replay")
        games = []
        for number, (game, record) in enumerate(zip(match.games_in_order, match.records, strict=True), 1):
            with errors_in(f"game {number} (gameIndex {game.game_index})"):
                games.append(replay(record, rules))
        return tuple(games)


def _replay(record: Record, given: Rules | None) -> Replay:
    rules, score = given or rules_of(record.metadata), tuple(record.metadata.initial_score or (0, 0))
    if len(score) != rules.sides or min(score) < 0:
        raise EuchreError(f"initialScore must be two scores of 0 or more, not {list(score)}")
    deals: list[ReplayedDeal] = []
    for number, recorded in enumerate(record.deals, 1):
        with _in_deal(number, recorded):
            if rules.target and max(score) >= rules.target:
                raise EuchreError(f"the game to {rules.target} was already over, at {score[0]}-{score[1]}")
            if rules.deals and sum(deal.result is not None for deal in deals) >= rules.deals:
                raise EuchreError(f"the game was already over, for num_deals is {rules.deals}")
            script = parse_deal(recorded, rules)
            holdings = Holdings(script, trace(script, rules), rules)
        if holdings.discard == script.upcard and not (rules.may_discard_upcard or given):
            return _replay(record, rules.replace(may_discard_upcard=True))  # EGN does not forbid it
        with _in_deal(number, recorded):
            deals.append(_replay_deal(number, holdings, score))
        score = deals[-1].score_after
    return Replay(record, rules, tuple(deals), score)


@contextmanager
def _in_deal(number: int, recorded: RecordedDeal) -> Iterator[None]:
    try:
        yield
    except EuchreError as error:
        raise type(error)(f"deal {number} (dealNumber {recorded.deal_number}), {error}") from None


def _replay_deal(number: int, holdings: Holdings, score: tuple[int, ...]) -> ReplayedDeal:
    script, (hands, discard) = holdings.script, holdings.complete()
    batch = BatchEnv(1, holdings.rules, autoreset=False, observations=False)
    batch.deal([Deal(script.dealer, hands, script.upcard, score)], episodes=[number])
    decisions, discarded = [], False
    for turn in holdings.traced.turns:
        action = discard if turn.phase == "discard" else turn.action
        legal = [batch.action_names[each] for each in members(int(batch.tables["legal"][0]))]
        if turn in holdings.faults or action not in legal:
            raise _illegal(turn, action, legal, holdings)
        view, has_discarded = None, discarded and turn.seat == script.dealer
        if holdings.is_known(turn.seat, has_discarded):
            view = batch.view()
            if has_discarded and holdings.discard is None:  # so that the stand-in is taken for no knowledge of his
                view.tables["discard"] = view.tables["action"][0, view.tables["discard_move"][0]] = HIDDEN
        shown = holdings.discard if turn.phase == "discard" else action
        decisions.append(Decision(turn.seat, turn.phase, shown, turn.place, turn.trick, view))
        discarded |= turn.phase == "discard"
        batch.step(np.array([batch.action_names.index(action)]))
    result = batch.finished() if batch.tables["phase"][0] == OVER else None
    known = tuple(holdings.dealt(seat) for seat in range(SEATS))
    return ReplayedDeal(number, script.dealer, script.upcard, score, known, tuple(decisions), result)


def _illegal(turn: RecordedMove, action: str | None, legal: list[str], holdings: Holdings) -> IllegalActionError:
    if turn.phase == "discard":
        return IllegalActionError(f"the discard, seat {turn.seat}: {action} is illegal in {holdings.rules}")
    if not turn.trick:
        return IllegalActionError(f"{turn}: {action} is illegal in {holdings.rules} with the cards that it holds")
    held = [card for card in legal if card in holdings.holder or card == holdings.script.upcard]
    if held and turn not in holdings.faults:
        return IllegalActionError(f"{turn}: {action} is a revoke; it had to follow suit with {' or '.join(held)}")
    for faulty, problem in holdings.faults.items():
        return IllegalActionError(f"{faulty}: {faulty.action} {problem}")
    return IllegalActionError(f"{turn}: {action} does not follow suit, and too few cards are left for it to be void")

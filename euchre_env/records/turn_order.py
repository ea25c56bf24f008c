"""Working out who made each move of a recorded deal. EGN does not say, so the deal is run through the engine."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from euchre_env.cards import card_names
from euchre_env.engine.table import ALONE, DEFEND, DISCARD, NONE, OVER, PLAY
from euchre_env.envs.batch import BatchEnv
from euchre_env.envs.placeholders import force_move, legal_actions
from euchre_env.errors import EuchreError, IllegalActionError
from euchre_env.layout import PHASES
from euchre_env.records.egn import DISCARD_PLACE
from euchre_env.records.parsed_deal import SEATS, ParsedDeal
from euchre_env.rules.definition import Rules
from euchre_env.state.deal import Deal


class RecordedMove(NamedTuple):
    """One move of a recorded deal, and the seat that made it."""

    seat: int
    phase: str
    action: str | None  # None for a discard that the record omits
    place: int  # the key of its annotations: its index among the cards played, or else among the calls
    trick: int | None  # counted from 1 for a card played, and otherwise None

    def __str__(self) -> str:
        return f"trick {self.trick}, seat {self.seat}" if self.trick else f"call {self.place + 1}, seat {self.seat}"


class Trace(NamedTuple):
    """The moves of a deal in order, and the table that they lead to."""

    turns: tuple[RecordedMove, ...]
    table: np.void  # after the last move; its hands are placeholders

    def played_by(self, seat: int) -> list[str]:
        """Return the cards that a seat played."""
        return [turn.action for turn in self.turns if turn.trick and turn.action and turn.seat == seat]


def trace(script: ParsedDeal, rules: Rules) -> Trace:
    """Run a deal through the engine, handing each player the card that he is about to play.

    That settles the order of play and checks the calls. Whether the cards could be played is checked later.
    """
    rules = rules.replace(dealer_needs_trump=False) if rules.dealer_needs_trump else rules
    others, size = [name for name in card_names(rules.deck, rules.joker) if name != script.upcard], rules.hand_size
    batch = BatchEnv(1, rules, autoreset=False, observations=False)
    batch.deal([Deal(script.dealer, [others[seat * size :][:size] for seat in range(SEATS)], script.upcard)])
    table, names, turns = batch.tables[0], batch.action_names, list[RecordedMove]()
    for turn in _turns(script, table, size):
        if turn.phase == "discard":
            action = legal_actions(batch)[0]
        elif turn.trick:
            _refuse_a_repeat(turn, turns)
            action = names.index(turn.action)
        else:
            legal = [names[each] for each in legal_actions(batch)]
            if turn.action not in legal:
                raise IllegalActionError(f"{turn}: {turn.action} is illegal; the rules allow only {', '.join(legal)}")
            action = names.index(turn.action)
        turns.append(turn)
        force_move(batch, action)
    if script.alone and not rules.loners:
        raise IllegalActionError(f"isAlone is true, and {rules} has no loners")
    return Trace(tuple(turns), table)


def _turns(script: ParsedDeal, table: np.void, hand_size: int) -> Iterator[RecordedMove]:
    """Yield the record's move for each decision that arises. The caller must apply it to ``table`` before the next."""
    place = 0
    for place, call in script.calls:
        if table["maker"] != NONE or table["phase"] == OVER:
            raise IllegalActionError(f"call {place + 1}: {call} comes after the bidding has ended")
        yield RecordedMove(int(table["player"]), PHASES[table["phase"]], call, place, None)
    if table["maker"] == NONE:
        if script.tricks:
            raise IllegalActionError("cards are played, but nobody has made trump")
        return
    cards = [(number, card) for number, trick in enumerate(script.tricks, 1) for card in trick]
    played = 0
    while table["phase"] != OVER:
        seat, phase = int(table["player"]), int(table["phase"])
        if phase != PLAY:
            alone = {ALONE: script.alone, DEFEND: seat == script.lone_defender}.get(phase)
            action = script.discard if phase == DISCARD else "alone" if alone else "partner"
            yield RecordedMove(seat, PHASES[phase], action, DISCARD_PLACE if phase == DISCARD else place, None)
            continue
        if played == 0:
            _check_the_tricks(script, int(table["active"]), hand_size)
        if played == len(cards):
            return
        yield RecordedMove(seat, PHASES[phase], cards[played][1], played, cards[played][0])
        played += 1


def _check_the_tricks(script: ParsedDeal, active: int, hand_size: int) -> None:
    if len(script.tricks) > hand_size:
        raise EuchreError(f"there are {len(script.tricks)} tricks, and a hand has {hand_size}")
    for number, trick in enumerate(script.tricks, 1):
        if len(trick) > active or (len(trick) < active and number < len(script.tricks)):
            raise EuchreError(f"trick {number}: {' '.join(trick)} is {len(trick)} cards, and {active} are playing")


def _refuse_a_repeat(turn: RecordedMove, earlier: list[RecordedMove]) -> None:
    """Raise on a card that is played twice. It cannot wait: after such a typo, the order of play is unreliable."""
    for other in earlier:
        if other.trick and other.action == turn.action:
            raise IllegalActionError(f"{turn}: {turn.action} was already played, in trick {other.trick}")

"""A review in words, as annotations in its record, and as a page."""

from collections.abc import Sequence

from euchre_env.experiments.report.rows import TextTable
from euchre_env.experiments.reviews.appraisals import Value
from euchre_env.experiments.reviews.reviewed_deals import PlayerTotals, ReviewedDeal, ReviewedMove
from euchre_env.records import Decision, Record
from euchre_env.records.egn import MOST_NOTES, RecordedDeal
from euchre_env.util.files import printable

MARKS = {"blunder": "??", "mistake": "?", "dubious": "?!"}  # EGN's labels
JUDGED_BY = {"points": "points", "win_probability": "the chance of winning the game", "money": "the money won"}

_COSTS, _VALUES = ("cost in points", "in chances", "in money"), ("+.2f", ".1%", "+.2f")  # by the fields of `Value`
_SIGNATURE = " (euchre review)"
_PHASES = {"order": "round 1", "name": "round 2", "alone": "lone call", "discard": "discard", "defend": "lone defence"}
_PROPER_NAMES = {"farmers_hand": "farmer's hand"} | {
    label: label.replace("_", " ") for label in ("pass_hand", "march", "euchre", "coup", "going_green", "at_the_bridge")
}


def when(move: Decision) -> str:
    return f"trick {move.trick}" if move.trick else _PHASES[move.phase]


def label_names(deal: ReviewedDeal) -> str:
    return ", ".join(_PROPER_NAMES.get(label, label.replace("_", " ").capitalize()) for label in deal.labels)


def outcome(deal: ReviewedDeal, names: Sequence[str]) -> str:
    """One sentence on who called what, and how it went."""
    call, tricks = deal.call, deal.tricks
    if call is None:
        return "The record stops in the bidding." if tricks is None else "Thrown in."
    verb = "named" if call.phase == "name" else "picked up" if call.seat == deal.deal.dealer else "ordered up"
    made = f"{names[call.seat]} {verb} {call.action}{' alone' * deal.alone}"
    if tricks is None:
        return f"{made}, and the record stops in mid-hand."
    taken, (ours, theirs) = tricks[call.seat % 2], deal.deal.points[:: 1 if call.seat % 2 == 0 else -1]
    result = f"{theirs} to the defenders" if theirs else f"{ours} to the makers"
    return f"{made}: {taken} trick{'s' * (taken != 1)}, {result}."


def value_in_words(value: Value) -> str:
    """Each measure that the game has."""
    return ", ".join(f"{number:{style}}" for number, style in zip(value, _VALUES, strict=True) if number is not None)


def totals(players: Sequence[PlayerTotals]) -> TextTable:
    """The marks, and their cost in each measure that all of the players have."""
    measures = sum(number is not None for number in Value.total([player.cost for player in players]))
    rows = [
        [
            printable(player.name),
            *map(str, (player.valued, player.unknown, *reversed(player.grades.values()))),
            *(f"{number:{style.lstrip('+')}}" for number, style in zip(player.cost[:measures], _VALUES, strict=False)),
        ]
        for player in players
    ]
    return TextTable(["", "valued", "not valued", *reversed(MARKS.values()), *_COSTS[:measures]], rows)


def cost_in_words(cost: Value) -> str:
    if cost.money is not None:
        return f"${cost.money:.2f}" + f" and {cost.points:.2f} points" * (cost.points >= 0.005)
    if cost.win_probability is None:
        return f"{cost.points:.2f} points"
    return f"{cost.win_probability:.1%} in chances" + f" and {cost.points:.2f} points" * (cost.points >= 0.005)


def verdict(move: ReviewedMove) -> str:
    found = move.appraisal
    if found is None:
        return "forced" if move.status == "forced" else "cannot be valued: cards not in the record"
    if found.grade:
        return f"{found.best} was better, by {cost_in_words(found.cost)}"
    return "best" if found.best == move.decision.action else f"not clearly worse than {found.best}"


def annotated(original: Record, deals: Sequence[ReviewedDeal]) -> Record:
    """Other people's annotations are kept, and those of an earlier review are replaced."""
    record = original.model_copy(deep=True)
    for recorded, deal in zip(record.deals, deals, strict=True):
        notes = [
            (move.decision, f"[{MARKS[move.grade]}] {_played(move.decision, original.names)}: {verdict(move)}.")
            for move in deal.moves
            if move.grade
        ]
        if deal.labels:
            notes.append((deal.moves[-1].decision, f"Outcome: {label_names(deal)}."))
        _annotate(recorded, notes)
    return record


def page(template: str, **reviewed: object) -> str:
    from euchre_env.experiments.report.html import render  # imports matplotlib

    words = {
        each.__name__: each for each in (when, label_names, outcome, cost_in_words, value_in_words, totals, verdict)
    }
    return render(template, marks=MARKS, judged_by=JUDGED_BY, **words, **reviewed)


def _played(move: Decision, names: Sequence[str]) -> str:
    return f"{names[move.seat]}, {when(move)}, {move.action}"


def _annotate(recorded: RecordedDeal, notes: Sequence[tuple[Decision, str]]) -> None:
    def merged(earlier: dict[str, list[str]] | None, in_play: bool) -> dict[str, list[str]] | None:
        kept = {at: [text for text in texts if not text.endswith(_SIGNATURE)] for at, texts in (earlier or {}).items()}
        for move, text in notes:
            if bool(move.trick) == in_play:
                kept.setdefault(str(move.place), []).append(text + _SIGNATURE)
        empty_before = {at for at, texts in (earlier or {}).items() if not texts}
        kept = {at: texts[:MOST_NOTES] for at, texts in kept.items() if texts or at in empty_before}
        return kept if kept or earlier == {} else None

    if bidding := recorded.bidding:
        bidding.call_annotations = merged(bidding.call_annotations, in_play=False)
    if play := recorded.play:
        play.play_annotations = merged(play.play_annotations, in_play=True)

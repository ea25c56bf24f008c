"""Presenting a review: as text, as annotations in its record, and as an HTML page."""

from collections.abc import Sequence

from euchre_env.experiments.report.rows import TextTable
from euchre_env.experiments.reviews.appraisals import Value
from euchre_env.experiments.reviews.label_meanings import LABELS
from euchre_env.experiments.reviews.reviewed_deals import PlayerTotals, ReviewedDeal, ReviewedMove
from euchre_env.records import Decision, Record
from euchre_env.records.annotations import annotate
from euchre_env.util.files import printable

MARKS = {"blunder": "??", "mistake": "?", "dubious": "?!"}  # EGN's labels
JUDGED_BY = {"points": "points", "win_probability": "the chance of winning the game", "money": "the money won"}
MATCH_KEY = (
    "games: those that the player sat in. wins: those that his side won by reaching the target. "
    "points: the sum of his side's final scores."
)

# A column heading and a number format for each field of `Value`.
_COST_HEADINGS, _FORMATS = ("cost in points", "in win probability", "in money"), ("+.2f", ".1%", "+.2f")
_SIGNATURE = " (euchre review)"  # ends each of our annotations, so that a later review can find and replace them
_PHASES = {"order": "round 1", "name": "round 2", "alone": "lone call", "discard": "discard", "defend": "lone defence"}


def when(move: Decision) -> str:
    """Name the point in the hand at which a move was made, such as "round 1" or "trick 3"."""
    return f"trick {move.trick}" if move.trick else _PHASES[move.phase]


def label_meanings(deal: ReviewedDeal) -> str:
    """Return the deal's outcome labels in words, each with its meaning."""
    return "; ".join(f"{LABELS[label].name} ({LABELS[label].meaning})" for label in deal.labels)


def outcome(deal: ReviewedDeal, names: Sequence[str]) -> str:
    """Return one sentence that says who called what, and how the hand ended."""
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
    """Format a value in each measure that the game has."""
    return ", ".join(f"{number:{style}}" for number, style in zip(value, _FORMATS, strict=True) if number is not None)


def totals(players: Sequence[PlayerTotals], names: Sequence[str] = ()) -> TextTable:
    """Return the table of each player's marked moves, and their cost in each measure that all the players have."""
    measures = sum(number is not None for number in Value.total([player.cost for player in players]))
    rows = [
        [
            printable(name),
            *map(str, (player.valued, player.unknown, *reversed(player.grades.values()))),
            *(f"{number:{style.lstrip('+')}}" for number, style in zip(player.cost[:measures], _FORMATS, strict=False)),
        ]
        for player, name in zip(players, names or [player.name for player in players], strict=True)
    ]
    key = (
        "valued: the player's choices that were judged. not valued: those for which the record lacks his cards. "
        "?! dubious, ? mistake, ?? blunder: how many were marked so. cost: what the marked moves lost in all"
    )
    key += "; win probability is the chance of winning the game." if measures > 1 else "."
    return TextTable(
        ["", "valued", "not valued", *reversed(MARKS.values()), *_COST_HEADINGS[:measures]], rows, 1, [key]
    )


def cost_in_words(cost: Value) -> str:
    """Format a cost in the measure that the game is judged by, and also in points if it costs any."""
    if cost.money is not None:
        return f"${cost.money:.2f}" + f" and {cost.points:.2f} points" * (cost.points >= 0.005)
    if cost.win_probability is None:
        return f"{cost.points:.2f} points"
    return f"{cost.win_probability:.1%} in win probability" + f" and {cost.points:.2f} points" * (cost.points >= 0.005)


def verdict(move: ReviewedMove) -> str:
    """Return a phrase that compares the move with the best one, or says why it was not valued."""
    found = move.appraisal
    if found is None:
        return "forced" if move.status == "forced" else "cannot be valued: cards not in the record"
    if found.grade:
        return f"{found.best} was better, by {cost_in_words(found.cost)}"
    return "best" if found.best == move.decision.action else f"not clearly worse than {found.best}"


def annotated(original: Record, deals: Sequence[ReviewedDeal]) -> Record:
    """Return a copy of the record with the review's annotations in place of an earlier review's. Others are kept."""
    record = original.model_copy(deep=True)
    for recorded, deal in zip(record.deals, deals, strict=True):
        notes = [
            (move.decision, f"[{MARKS[move.grade]}] {_played(move.decision, original.names)}: {verdict(move)}.")
            for move in deal.moves
            if move.grade
        ]
        if deal.labels:
            notes.append((deal.moves[-1].decision, f"Outcome: {label_meanings(deal)}."))
        annotate(recorded, notes, _SIGNATURE)
    return record


def page(template: str, **reviewed: object) -> str:
    """Render a review's HTML template, which may call this module's formatting functions."""
    from euchre_env.experiments.report.html import render  # imports matplotlib

    words = {
        each.__name__: each for each in (when, label_meanings, outcome, cost_in_words, value_in_words, totals, verdict)
    }
    return render(template, marks=MARKS, judged_by=JUDGED_BY, match_key=MATCH_KEY, **words, **reviewed)


def _played(move: Decision, names: Sequence[str]) -> str:
    return f"{names[move.seat]}, {when(move)}, {move.action}"

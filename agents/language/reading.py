"""Finding the move in a language model's reply.

A misread move would be charged to the model unnoticed, while a refusal costs only a retry, and is counted. So naming a
move is not enough. It must be *stated*: in a clause whose other words all come from a short list, as in "I'll play the
jack of hearts". That rules out "hearts is too weak", "don't pass" and "I could lead Jh".
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from euchre_env.agents.language.phrases import MARK, mark_moves
from euchre_env.cards import SUIT_LETTERS, SUITS
from euchre_env.errors import EuchreError
from euchre_env.state.prompt import why_illegal
from euchre_env.state.situation import Situation

_LONGEST_REPLY = 20_000  # characters, after any thinking is removed; of a longer one only the end is read
_ANSWER_KEYS = ("final_answer", "answer", "move", "action", "choice", "decision", "card", "play", "bid", "call")

_THINKING_ENDS = re.compile(r"</(?:think|thinking|thought|reasoning)>", re.I)
_THINKING_STARTS = re.compile(r"<(?:think|thinking|thought|reasoning)>", re.I)
_TAGGED_ANSWER = re.compile(r"<(?:answer|move|action)>|\\boxed\{(?:\\text\w*\{)?", re.I)
_DECORATION = re.compile(r"<[^<>\s]{1,30}>|```\w*\n|[*_`\"“”#$>{}\[\]\ufe0e\ufe0f]|(?<!\w)'|'(?!\w)")
_LABEL = re.compile(r"(?:\banswer|\bfinal \w+|(?:^|[.,] |\bmy )(?:move|action|choice|decision)) *[:=]", re.I | re.M)
_BULLET = re.compile(r"^ *(?:[-•*+]|\d+[.)]) +(?=\S)", re.M)
_LISTED_MOVE = re.compile(rf"- +{MARK}")
_LIST_HEADING = re.compile(r"\b(?:moves|options|choices)(?: are)? *:$")
_SENTENCE_END = re.compile(r"(?<=[.!?;])|(?=\b(?:but|so|therefore|thus|however)\b)")
_CLAUSE_END = re.compile(
    r"[,:()=—\u2013]| - |(?=\b(?:because|since|which|rather|instead of|in order|to (?!play|go|be)\w))"
)


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# The words that may surround a stated move. A verb makes the statement explicit.
_VERBS = _words(
    "i i'll i'd i'm we we'll let's my choose chose choosing pick select play playing lead leading discard discarding "
    "bid bidding call calling name naming make making order go going defend put give say follow throw use decide "
    "decided answer move choice decision action best correct"
)
_CONCLUSIONS = _words("so therefore thus actually instead final finally wait")
_SMALL_WORDS = _words(
    "the a an is it it's will would shall should must am be do to with up under as and but however card suit trump "
    "trumps legal now here here's this that's time round one just think believe like want ok okay sure yes well "
    "alright please off away"
)
_FILLERS = _VERBS | _CONCLUSIONS | _SMALL_WORDS
_NEGATIONS = _words("not no never nope don't dont won't wont can't cannot shouldn't wouldn't avoid")
_HEDGES = _words("if unless whether or either could might may maybe perhaps possibly otherwise")
_REASONS = _words("because since which rather instead in to")
_OBJECTIONS = _words("no not never nope too bad wrong illegal")


class _Statement(NamedTuple):
    """A clause that states a move."""

    move: str
    explicit: bool  # it has a verb, as in "I pass"; otherwise it is the move's bare name
    concludes: bool  # its sentence has a word such as "so" or "actually"


def read_move(reply: object, seen: Situation) -> str:
    """Return the legal move that a reply states, or raise an `EuchreError` that tells the model why not."""
    text = _answer_part(reply) if isinstance(reply, str) else ""
    if not text:
        raise EuchreError("It gave no answer.")
    move = _yes_or_no(text, seen) or _stated_move(text, seen)
    if move not in seen.legal:
        raise EuchreError(why_illegal(seen, move))
    return move


def _answer_part(reply: str) -> str:
    """Remove the thinking and the markup, and keep only the answer if JSON, a tag or a label marks one."""
    text = _THINKING_STARTS.split(_THINKING_ENDS.split(reply)[-1])[0][-_LONGEST_REPLY:].replace("\u2019", "'")
    text = _TAGGED_ANSWER.split(_json_answer(text) or text)[-1]
    text = _DECORATION.sub(" ", _BULLET.sub("- ", text))
    return _LABEL.split(re.sub(r"[^\S\n]+", " ", text))[-1].strip()


def _json_answer(text: str) -> str | None:
    """Return the answer field of the last JSON object that has one."""
    for found in reversed(re.findall(r"\{[^{}]*\}", text)):
        with suppress(ValueError, RecursionError):
            fields = {key.lower(): value for key, value in json.loads(found).items()}
            answers = [str(fields[key]) for key in _ANSWER_KEYS if fields.get(key) is not None]
            if answers:
                return "\n".join(answers)  # several, as in {"action": "play", "card": "Jh"}, must not disagree
    return None


def _yes_or_no(text: str, seen: Situation) -> str | None:
    word = text.lower().strip(" .!")
    if word in ("yes", "no") and seen.phase in ("alone", "defend"):
        return "alone" if word == "yes" else "partner"
    if word in ("yes", "no") and seen.phase == "order" and seen.upcard:
        return SUITS[SUIT_LETTERS.index(seen.upcard[1])] if word == "yes" else "pass"
    return None


def _stated_move(text: str, seen: Situation) -> str:
    lines = [line.strip() for line in mark_moves(text, seen).splitlines() if line.strip()]
    listed = [line for line in lines if _LISTED_MOVE.match(line)]
    if len(listed) > 1 or any(map(_LIST_HEADING.search, lines)):  # small models often copy the prompt's list of moves
        lines = [line for line in lines if line not in listed]
    statements: list[_Statement] = []
    for line in lines:
        for sentence in _SENTENCE_END.split(line):
            rejected = set(_rejected_moves(sentence))
            statements = [each for each in (*statements, *_statements(sentence)) if each.move not in rejected]
    if not statements:
        raise EuchreError("It did not state a move.")

    last, moves = statements[-1], {each.move for each in statements}
    explicit = {each.move for each in statements if each.explicit}
    concluded = {each.move for each in statements if each.concludes}
    # A move alone on the last line is the answer to the reasoning above it, unless it only ends a list of moves.
    ends_reasoning = lines[-1].rstrip(" .!") == MARK + last.move and not any(
        line.startswith(MARK) for line in lines[:-1]
    )
    if len(moves) == 1 or ends_reasoning or concluded == {last.move} or (last.explicit and len(explicit) == 1):
        return last.move
    raise EuchreError("It stated more than one move.")


def _clauses(sentence: str) -> list[list[str]]:
    """Split a sentence into clauses, each a list of words."""
    clauses = (re.findall(rf"{MARK}[\w-]+|[\w']+", clause) for clause in _CLAUSE_END.split(sentence))
    return [words for words in clauses if words]


def _moves_in(words: list[str], among: frozenset[str]) -> list[str]:
    """Return the moves in a clause, or none if it has any other word that is not ``among`` these."""
    if all(word.startswith(MARK) or word in among for word in words):
        return [word.removeprefix(MARK) for word in words if word.startswith(MARK)]
    return []


def _statements(sentence: str) -> Iterator[_Statement]:
    clauses = _clauses(sentence)
    for words in clauses:
        if words[0] in _REASONS and not _moves_in(words, _FILLERS):
            break  # a reason may well be hedged: "I pass, since they might euchre us"
        if _HEDGES.intersection(words):
            return
    if sentence.rstrip().endswith("?"):
        return
    concludes = any(_CONCLUSIONS.intersection(words) for words in clauses if _FILLERS.issuperset(_plain(words)))
    after_prose = False
    for words, following in zip(clauses, [*clauses[1:], [""]], strict=False):
        moves, explicit = _moves_in(words, _FILLERS), bool(_VERBS.intersection(words))
        objected = following[0] in _OBJECTIONS and _plain(following) == following and moves != ["pass"]
        # A bare name after other words is an item of a list, as in "my hand has: Jh, Ah".
        if explicit or not (after_prose or objected):
            yield from (_Statement(move, explicit, concludes) for move in moves)
        after_prose |= not moves and not _FILLERS.issuperset(words)


def _rejected_moves(sentence: str) -> Iterator[str]:
    for words in _clauses(sentence):
        if _NEGATIONS.intersection(words):
            yield from _moves_in(words, _FILLERS | _NEGATIONS)


def _plain(words: list[str]) -> list[str]:
    return [word for word in words if not word.startswith(MARK)]

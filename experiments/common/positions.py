"""A position as one player would describe it, turned into a table."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from euchre_env.cards import SUITS, card_names, parse_card, parse_cards
from euchre_env.engine.table import ALONE, DEFEND, DISCARD, MAX_MOVES, ORDER, OVER, PLAY
from euchre_env.envs.batch import BatchEnv
from euchre_env.errors import EuchreError, unknown, whole_number
from euchre_env.rules.definition import Rules
from euchre_env.state.deal import Deal
from euchre_env.state.situation import FACE_DOWN, Situation, members

ME = 0  # the asker's seat, so that the asker's side is the first
_ORDINALS = ("first", "second", "third", "fourth", "fifth")

Words = str | Sequence[str]
Score = str | Sequence[int]


class Position(NamedTuple):
    """One table, with `ME` to move. The other seats' cards are placeholders, so only its view means anything."""

    batch: BatchEnv
    seen: Situation


def seat_names(rules: Rules) -> tuple[str, ...]:
    """Clockwise from the dealer's left."""
    return (*_ORDINALS[: rules.seats - 1], "dealer")


def position(
    hand: Words,
    up: str | None,
    seat: str,
    score: Score | None,
    history: Words | None,
    bidding_round: int | None,
    rules: Rules,
    seed: int,
    name_hand: bool = True,
) -> Position:
    """The position after ``history``; without one, after passes up to the seat's turn in that round."""
    cards = parse_cards(hand)
    try:
        if rules.covered:
            raise EuchreError(f"a position in {rules} has face-up cards, which cannot be written here")
        batch = BatchEnv(1, rules, seed=seed, autoreset=False, observations=False)
        batch.deal([_deal(cards, up, seat, score, rules)])
        if history is None:
            _pass_until(batch, whole_number("the round", 1 if bidding_round is None else bidding_round, 1, 2))
        elif bidding_round is not None:
            raise EuchreError("give a history or a round, not both")
        else:
            _follow(batch, _split(history))
        if batch.tables["phase"][0] == OVER:
            raise EuchreError("the hand is over after this history")
        if batch.tables["sitting_out"][0] >> ME & 1:
            raise EuchreError("your partner is alone, so you have nothing to decide")
        if batch.tables["player"][0] != ME:
            raise EuchreError(f"it is {_mover(batch)}'s turn: the history must run from the first bid up to yours")
    except EuchreError as error:
        raise EuchreError(f"{error}" + f" (your hand: {' '.join(cards[:13])})" * name_hand) from None
    return Position(batch, batch.view().situation())


def _deal(cards: tuple[str, ...], up: str | None, seat: str, score: Score | None, rules: Rules) -> Deal:
    if len(cards) != rules.hand_size:
        raise EuchreError(f"a hand is dealt {rules.hand_size} cards, and this one has {len(cards)}")
    if str(seat).lower() not in seat_names(rules):
        raise unknown("seat", seat, seat_names(rules))
    upcard, names = None if up is None else parse_card(up), card_names(rules.deck, rules.joker)
    spare = list((Counter(names * (rules.cards // len(names))) - Counter([*cards, upcard or ""])).elements())
    others = [spare[other * rules.hand_size :][: rules.hand_size] for other in range(rules.seats - 1)]
    dealer = rules.seats - 1 - seat_names(rules).index(seat.lower())
    deal = Deal(dealer, [cards, *others], upcard, _score(score))
    deal.deck(rules)  # here, for messages that name no table
    deal.progress(rules)
    return deal


def _score(score: Score | None) -> Sequence[int] | None:
    if not isinstance(score, str):
        return score
    if not re.fullmatch(r"\s*\d{1,4}(\s*-\s*\d{1,4})+\s*", score):
        raise EuchreError(f"{score!r} is not a score: write ours, then theirs, as in 9-6")
    return [int(points) for points in score.split("-")]


def _split(history: Words) -> list[str]:
    if not isinstance(history, Sequence) or not all(isinstance(word, str) for word in history):
        raise EuchreError(f"a history is the names of the actions, such as 'pass hearts alone', not {history!r}")
    words = re.findall(r"[^\s,]+", history if isinstance(history, str) else " ".join(history))
    if len(words) > MAX_MOVES:
        raise EuchreError(f"a history has at most {MAX_MOVES} actions, not {len(words):,}")
    return [word for word in words if word != FACE_DOWN]


def _pass_until(batch: BatchEnv, bidding_round: int) -> None:
    table, passing = batch.tables[0], batch.action_names.index("pass")
    if bidding_round == 2 and table["phase"] != ORDER:
        raise EuchreError("this hand has only one round of bidding")
    while table["player"] != ME or (bidding_round == 2 and table["phase"] == ORDER):
        if not table["legal"] >> passing & 1:
            raise EuchreError(f"{_mover(batch)} moves first and cannot pass: give a history")
        batch.step([passing])


def _follow(batch: BatchEnv, words: list[str]) -> None:
    for number, word in enumerate(words, 1):
        name = word.lower() if word.lower() in batch.action_names else _card_named(word, batch.action_names)
        if name not in ("alone", "partner"):
            _keep_partners(batch, mine_too=True)
        skip_hidden_discard(batch)
        try:
            batch.step([_admit(batch, name)])
        except EuchreError as error:
            raise EuchreError(f"action {number} of the history, {name}: {error}") from None
    _keep_partners(batch, mine_too=False)


def _card_named(word: str, names: Sequence[str]) -> str:
    try:
        card = parse_card(word)
    except EuchreError:
        raise unknown("action", word, names) from None
    if card not in names:
        raise EuchreError(f"{card} is not in the pack")
    return card


def skip_hidden_discard(batch: BatchEnv) -> None:
    """Let another seat discard. Which card does not matter, for the asker does not see it."""
    table = batch.tables[0]
    if table["phase"] == DISCARD and table["player"] != ME:
        batch.step([members(int(table["legal"]))[0]])


def _keep_partners(batch: BatchEnv, mine_too: bool) -> None:
    """Whoever is not said to go alone does not."""
    table, partner = batch.tables[0], batch.action_names.index("partner")
    skip_hidden_discard(batch)
    while table["phase"] in (ALONE, DEFEND) and (mine_too or table["player"] != ME):
        batch.step([partner if table["legal"] >> partner & 1 else batch.action_names.index("alone")])
        skip_hidden_discard(batch)


def _admit(batch: BatchEnv, name: str) -> int:
    """The action's id, once the mover's placeholder cards have been changed to allow it."""
    table, game, action = batch.tables[0], batch.games[0], batch.action_names.index(name)
    if table["phase"] == OVER:
        raise EuchreError("the hand is already over")
    if name == "under":
        raise EuchreError("the cards swapped in going under cannot be written here")
    if table["player"] != ME and table["phase"] == ORDER:  # a dealer may need a trump to take the upcard
        table["legal"] |= 1 << int(game["trump_action"][table["upcard"] & 3])
    if table["player"] != ME and table["phase"] == PLAY:
        if action >= game["faces"]:
            raise EuchreError(f"the bidding is over, and {_mover(batch)} is to play a card")
        _require_playable(batch, action)
        table["hand"][table["player"]] = table["legal"] = 1 << action
    if not table["legal"] >> action & 1:
        legal = ", ".join(batch.action_names[each] for each in members(int(table["legal"])))
        raise EuchreError(f"{_mover(batch)} must choose from {legal}")
    return action


def _require_playable(batch: BatchEnv, card: int) -> None:
    table, game = batch.tables[0], batch.games[0]
    mover, faces = int(table["player"]), int(game["faces"])
    elsewhere = [each % faces for cards in (table["gone"], table["hand"][ME]) for each in members(int(cards))]
    if table["dealer"] == ME:
        elsewhere.append(int(table["discard"]))
    dealers_cards = [each % faces for each in members(int(table["played"][table["dealer"]]))]
    my_upcard = table["picked_up"] and table["dealer"] == ME
    if not (my_upcard or (table["picked_up"] and (mover == table["dealer"] or table["upcard"] in dealers_cards))):
        elsewhere.append(int(table["upcard"]))
    if elsewhere.count(card) >= game["cards"] // faces:
        raise EuchreError(f"duplicate card: {_mover(batch)} cannot hold it, for it has been seen elsewhere")
    suit = int(game["suit_of"][table["trump"], card])
    if table["voids"] >> (4 * mover + suit) & 1:
        raise EuchreError(f"{_mover(batch)} has already shown out of {SUITS[suit]}")


def _mover(batch: BatchEnv) -> str:
    table = batch.tables[0]
    return seat_in_words(batch.rules, int(table["dealer"]), int(table["player"]))


def seat_in_words(rules: Rules, dealer: int, seat: int) -> str:
    return "the dealer" if seat == dealer else f"{seat_names(rules)[(seat - dealer - 1) % rules.seats]} seat"

"""Building a table from a position that one player describes: a hand, an upcard, a seat, a score and a history.

That player is called the *asker*.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from euchre_env.cards import CONTRACTS, SUITS, card_names, parse_card, parse_cards
from euchre_env.envs.batch import BatchEnv
from euchre_env.envs.placeholders import force_move, legal_actions, seen_elsewhere
from euchre_env.errors import EuchreError, unknown, whole_number
from euchre_env.rules.definition import Rules
from euchre_env.state.deal import Deal
from euchre_env.state.seats import seat_in_words, seat_names
from euchre_env.state.situation import FACE_DOWN, Situation, suit_sets
from euchre_env.state.tables import LONGEST_HISTORY

ME = 0  # the asker's seat; with seat 0, the asker's side comes first in every score

Words = str | Sequence[str]
Score = str | Sequence[int]


class WrittenPosition(NamedTuple):
    """A batch of one table at which `ME` is to move, and what `ME` sees there.

    The other seats hold placeholder cards, so only the asker's view of the table is meaningful.
    """

    batch: BatchEnv
    seen: Situation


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
) -> WrittenPosition:
    """Build the position reached after ``history``, which must end at the asker's turn.

    Without a history, everyone passes until the asker's turn in ``bidding_round``. The other arguments are as for
    `advise`. With ``name_hand``, an error message also quotes the hand.
    """
    cards = parse_cards(hand)
    try:
        if rules.covered:
            raise EuchreError(f"a position in {rules} has face-up cards, and there is no way to specify them")
        batch = BatchEnv(1, rules, seed=seed, autoreset=False, observations=False)
        batch.deal([_deal(cards, up, seat, score, rules)])
        if history is None:
            _pass_until(batch, whole_number("the round", 1 if bidding_round is None else bidding_round, 1, 2))
        elif bidding_round is not None:
            raise EuchreError("give a history or a round, not both")
        else:
            _play_history(batch, _split(history))
        if batch.in_phase("over")[0]:
            raise EuchreError("the hand is over after this history")
        if batch.sitting_out[0, ME]:
            raise EuchreError("your partner is alone, so you have nothing to decide")
        if batch.player[0] != ME:
            raise EuchreError(f"it is {_mover(batch)}'s turn: the history must run from the first bid up to yours")
    except EuchreError as error:
        raise EuchreError(f"{error}" + f" (your hand: {' '.join(cards[:13])})" * name_hand) from None
    return WrittenPosition(batch, batch.view().situation())


def require_hand_size(cards: Sequence[str], rules: Rules) -> None:
    """Raise `EuchreError` unless a hand has as many cards as the game deals."""
    if len(cards) != rules.hand_size:
        raise EuchreError(f"a hand is dealt {rules.hand_size} cards, and this one has {len(cards)}")


def _deal(cards: tuple[str, ...], up: str | None, seat: str, score: Score | None, rules: Rules) -> Deal:
    """Return a deal that gives the asker ``cards``, and the other seats placeholders from the rest of the pack."""
    require_hand_size(cards, rules)
    if str(seat).lower() not in seat_names(rules):
        raise unknown("seat", seat, seat_names(rules))
    upcard, names = None if up is None else parse_card(up), card_names(rules.deck, rules.joker)
    spare = list((Counter(names * (rules.cards // len(names))) - Counter([*cards, upcard or ""])).elements())
    others = [spare[other * rules.hand_size :][: rules.hand_size] for other in range(rules.seats - 1)]
    dealer = rules.seats - 1 - seat_names(rules).index(seat.lower())
    deal = Deal(dealer, [cards, *others], upcard, _score(score))
    # Validate now, because the batch's error messages would include a table number.
    deal.deck(rules)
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
    if len(words) > LONGEST_HISTORY:
        raise EuchreError(f"a history has at most {LONGEST_HISTORY} actions, not {len(words):,}")
    return [word for word in words if word != FACE_DOWN]


def _pass_until(batch: BatchEnv, bidding_round: int) -> None:
    """Pass for every seat until it is the asker's turn in ``bidding_round``."""
    passing = batch.action_names.index("pass")
    if bidding_round == 2 and not batch.in_phase("order")[0]:
        raise EuchreError("this hand has only one round of bidding")
    while batch.player[0] != ME or (bidding_round == 2 and batch.in_phase("order")[0]):
        if passing not in legal_actions(batch):
            raise EuchreError(f"{_mover(batch)} moves first and cannot pass: give a history")
        batch.step([passing])


def _play_history(batch: BatchEnv, words: list[str]) -> None:
    """Play the actions named in a history, and fill in those that a history may leave out."""
    for number, word in enumerate(words, 1):
        name = word.lower() if word.lower() in batch.action_names else _card_named(word, batch.action_names)
        if name not in ("alone", "partner"):
            _keep_partners(batch, mine_too=True)
        skip_hidden_discard(batch)
        try:
            action = _checked_action(batch, name)
        except EuchreError as error:
            raise EuchreError(f"action {number} of the history, {name}: {error}") from None
        if batch.player[0] == ME:  # only the asker's cards are real
            batch.step([action])
        else:
            force_move(batch, action)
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
    """Make any legal discard if another seat is to discard. The asker cannot see it, so the card does not matter."""
    if batch.in_phase("discard")[0] and batch.player[0] != ME:
        batch.step([legal_actions(batch)[0]])


def _keep_partners(batch: BatchEnv, mine_too: bool) -> None:
    """Decline to go or defend alone, where that is legal, since a history need only mention those who do go alone."""
    partner = batch.action_names.index("partner")
    skip_hidden_discard(batch)
    while batch.in_phase("alone", "defend")[0] and (mine_too or batch.player[0] != ME):
        batch.step([partner if partner in legal_actions(batch) else batch.action_names.index("alone")])
        skip_hidden_discard(batch)


def _checked_action(batch: BatchEnv, name: str) -> int:
    """Return the action's id, unless the asker can tell that the mover could not have taken it."""
    names, legal, is_mine = batch.action_names, set(legal_actions(batch)), batch.player[0] == ME
    action = names.index(name)
    if batch.in_phase("over")[0]:
        raise EuchreError("the hand is already over")
    if name == "under":
        raise EuchreError("a history cannot include going under: there is no way to specify the swapped cards")
    if not is_mine and batch.in_phase("play")[0]:
        _require_playable(batch, action)
        return action
    if not is_mine and batch.in_phase("order")[0]:  # the placeholders may lack the trump that a dealer needs to pick up
        legal.add(names.index(SUITS[batch.upcard[0] & 3]))
    if action not in legal:
        raise EuchreError(f"{_mover(batch)} must choose from {', '.join(names[each] for each in sorted(legal))}")
    return action


def _require_playable(batch: BatchEnv, card: int) -> None:
    """Raise `EuchreError` if the asker can tell that the seat to move cannot play this card."""
    rules = batch.rules
    if card >= len(card_names(rules.deck, rules.joker)):
        raise EuchreError(f"the bidding is over, and {_mover(batch)} is to play a card")
    if seen_elsewhere(batch, card, ME):
        raise EuchreError(f"duplicate card: {_mover(batch)} cannot hold it, because it has been seen elsewhere")
    suit = (suit_sets(rules, CONTRACTS[batch.trump[0]]) >> card & 1).argmax()
    if batch.voids[0, batch.player[0], suit]:
        raise EuchreError(f"{_mover(batch)} has already shown out of {SUITS[suit]}")


def _mover(batch: BatchEnv) -> str:
    return seat_in_words(batch.rules, int(batch.dealer[0]), int(batch.player[0]))

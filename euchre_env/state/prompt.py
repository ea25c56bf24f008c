"""A position and its legal moves in plain words: the text of `Situation.text`, which prompts a language model."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from euchre_env.cards import CONTRACTS, JOKER, RANK_WORDS, RANKS, SUIT_LETTERS, SUITS, is_card
from euchre_env.layout import SWAPPED
from euchre_env.rules.definition import Rules
from euchre_env.rules.explain import explain
from euchre_env.rules.options import counted
from euchre_env.state.facts import Facts, Move


def prompt_of(seen: Facts) -> str:
    """Return the rules, the position and the question. The rules come first, so that a model can cache them."""
    position = [*_table(seen), *_bidding(seen), *_contract(seen), *_tricks(seen), *_cards_held(seen)]
    return "\n\n".join([_rules(seen.rules), "\n".join(position), "\n".join(_question(seen))])


def in_display_order(seen: Facts, cards: Iterable[str]) -> list[str]:
    """Sort cards by suit with trump first, and from high to low within a suit."""
    return sorted(cards, key=lambda card: (seen.suit(card) != seen.trump, seen.suit(card), -seen.power(card)))


def request(seen: Facts) -> str:
    """Return the prompt's last line, which asks for one of the legal moves by name."""
    return f"Reply with exactly one of these moves, and nothing else: {', '.join(_choices(seen))}"


def why_illegal(seen: Facts, action: str) -> str:
    """Say why the player may not take an action that is not among the legal ones."""
    if not is_card(action) or not is_card(seen.legal[0]):
        return f"You may not choose {action} now."
    if action not in seen.hand:
        return f"You do not hold {action}."
    if seen.phase == "discard":
        return "You may not discard the upcard."
    if seen.phase == "give":
        return f"{action} may not go under."
    if not seen.trick:
        return "You must lead a trump."
    led = seen.suit(seen.trick[0].action)
    if seen.suit(action) == seen.trump and action[0] == "J":
        return f"You must follow {led}, and {action} is a trump."
    return f"You must follow {led}."


@cache
def _rules(rules: Rules) -> str:
    paragraphs = explain(rules, departures=False).split("\n\n")
    return "\n".join(["You are playing the card game euchre, by these rules.", *paragraphs])


def _table(seen: Facts) -> Iterator[str]:
    rules = seen.rules
    others = [(seen.seat + step) % rules.seats for step in range(1, rules.seats)]
    yield f"You are seat {seen.seat}. Clockwise from your left: {', '.join(_who(seen, seat) for seat in others)}."
    yield f"{'Points still needed' if rules.countdown else 'Score'}: {_by_side(seen, seen.score)}."
    if rules.games_to_win > 1:
        yield f"Games won: {_by_side(seen, seen.games_won)}."
    if rules.deals:
        yield f"This is deal {seen.hands_played + 1} of {rules.deals}."
    turned = f", and turned up the {_card(seen.upcard)}" if seen.upcard else ""
    yield f"{_who(seen, seen.dealer).capitalize()} dealt{turned}."


def _bidding(seen: Facts) -> Iterator[str]:
    """Tell the moves before the card play. A move does not record its phase, so that is followed along the way."""
    upcard_on_offer, trump_made, cards_to_give = seen.upcard not in (None, JOKER), False, 0
    told = []
    for seat, action in seen.bids:
        if cards_to_give:
            cards_to_give -= 1
            did = f"put under {_put_down(action, seat == seen.seat or seen.rules.show_cards)}"
        elif action == "under":
            did, cards_to_give = "went under", SWAPPED
        elif action == "pass":
            did = "passed"
            if upcard_on_offer and seat == seen.dealer:
                did, upcard_on_offer = "passed, which turned the upcard down", False
        elif action.startswith("bid-"):
            did = _bid(action)
        elif action in ("alone", "partner"):
            did = f"chose {'' if action == 'alone' else 'not '}to {_lone_play(seen, seat)}"
        elif action not in CONTRACTS:
            did = f"discarded {_put_down(action, seat == seen.seat)}"
        elif trump_made:
            did = f"called {action} to find a partner"
        else:
            did, trump_made = f"{'ordered up' if upcard_on_offer else 'named'} {action}", True
            if upcard_on_offer or seen.upcard == JOKER:
                did += ", so the dealer took the upcard"
        told.append(f"{_who(seen, seat)} {did}")
    yield f"Bidding: {'; '.join(told) or 'none yet'}."


def _contract(seen: Facts) -> Iterator[str]:
    if seen.trump is None or seen.maker is None:
        return
    if seen.trump in SUITS:
        same_colour = SUITS[SUITS.index(seen.trump) ^ 3]
        yield f"Trump is {seen.trump}. Among the {same_colour}, the jack (the left bower) counts as a trump instead."
    else:
        order = "the lowest rank wins" if seen.trump == "low-trump" else "aces are high"
        yield f"The hand is played at {seen.trump}: there are no trumps and no bowers, and {order}."
    alone = f", and chose to {_lone_play(seen, seen.maker)}" if seen.alone else ""
    yield f"{_who(seen, seen.maker).capitalize()} made trump{alone}."
    if seen.sitting_out:
        yield f"Sitting out: {', '.join(_who(seen, seat) for seat in seen.sitting_out)}."


def _tricks(seen: Facts) -> Iterator[str]:
    for number, trick in enumerate(seen.tricks, 1):
        yield f"Trick {number}: {_plays(seen, trick)}. Won by {_who(seen, _winner(seen, trick))}."
    if seen.tricks:
        sides = seen.rules.sides
        yield f"Tricks won: {_by_side(seen, [sum(seen.tricks_won[side::sides]) for side in range(sides)])}."
    if seen.trick:
        plays, winner = _plays(seen, seen.trick), _who(seen, _winner(seen, seen.trick))
        yield f"Trick {len(seen.tricks) + 1}, in progress: {plays}. Winning so far: {winner}."


def _cards_held(seen: Facts) -> Iterator[str]:
    if seen.phase == "over":
        return
    for seat, cards in enumerate(seen.face_up):
        if cards:
            yield f"Face up in front of {_who(seen, seat)}: {_cards(seen, cards)}."
    if seen.covering:
        yield f"Of those, each of these lies on a face-down card: {', '.join(in_display_order(seen, seen.covering))}."
    if seen.trump is None and not seen.hand:
        yield "You have not seen your cards yet."
    elif seen.trump is None and len(seen.hand) == seen.rules.first_packet != seen.rules.hand_size:
        yield f"Your first cards, of {seen.rules.hand_size}: {_cards(seen, seen.hand)}."
    else:
        face_up = ", with those face up" if seen.face_up[seen.seat] else ""
        yield f"Your hand{face_up}: {_cards(seen, seen.hand) or 'no cards'}."


def _question(seen: Facts) -> Iterator[str]:
    if not seen.legal:
        yield "The hand is over." if seen.phase == "over" else "It is not your turn."
        return
    yield f"{_decision(seen)} Your legal moves:"
    for action in _choices(seen):
        yield f"- {action}: {_meaning(seen, action)}"
    yield request(seen)


def _decision(seen: Facts) -> str:
    if seen.phase == "play" and seen.trick:
        led = seen.suit(seen.trick[0].action)
        duty = "you must follow suit" if seen.suit(seen.legal[0]) == led else "you have none"
        return f"Play a card. The suit led is {led}, and {duty}."
    return {
        "order": "Do you order up the upcard?",
        "name": "Name trump, or pass." if "pass" in seen.legal else "You must name trump.",
        "auction": "Bid a number of tricks, or pass." if "pass" in seen.legal else "You must bid a number of tricks.",
        "alone": f"Do you {_lone_play(seen, seen.seat)}?",
        "defend": "Do you defend alone?",
        "discard": "Discard a card, face down.",
        "give": f"Choose a card to put under. You give up {SWAPPED}, one at a time.",
        "call-partner": "Call a suit to find your partner.",
        "play": f"Lead a card to trick {len(seen.tricks) + 1}.",
    }[seen.phase]


def _choices(seen: Facts) -> Sequence[str]:
    return in_display_order(seen, seen.legal) if is_card(seen.legal[0]) else seen.legal


def _meaning(seen: Facts, action: str) -> str:
    if is_card(action):
        return f"the {_card_in_words(action)}"
    if action == "pass":
        return "do not bid"
    if action == "under":
        return f"go under, swapping {SWAPPED} cards for the stock"
    if action.startswith("bid-"):
        return _bid(action)
    if action in ("alone", "partner"):
        return f"{'' if action == 'alone' else 'do not '}{_lone_play(seen, seen.seat)}"
    if seen.phase == "call-partner":
        return f"call {action}"
    if seen.phase == "order":
        return f"{'pick' if seen.seat == seen.dealer else 'order'} it up, making {action} trump"
    return f"make {action} trump" if action in SUITS else f"play the hand at {action}"


def _who(seen: Facts, seat: int) -> str:
    if seat == seen.seat:
        return "you"
    if seen.rules.teams != "fixed":
        return f"seat {seat}"
    return f"seat {seat} ({'opponent' if (seat - seen.seat) % 2 else 'partner'})"


def _by_side(seen: Facts, numbers: Sequence[int]) -> str:
    if seen.rules.sides == seen.rules.seats:
        return ", ".join(f"{number} for {_who(seen, seat)}" for seat, number in enumerate(numbers))
    return f"{numbers[seen.seat % 2]} for your team, {numbers[1 - seen.seat % 2]} for the opponents"


def _lone_play(seen: Facts, seat: int) -> str:
    """Say what the action ``alone`` means when this seat takes it."""
    if seen.rules.seats == 2:
        return "promise every trick"
    return "go alone" if seat == seen.maker else "defend alone"


def _bid(action: str) -> str:
    return f"bid {counted(int(action.removeprefix('bid-')), 'trick')}"


def _put_down(card: str, visible: bool) -> str:
    """Name a card that was put face down, if the player saw it. A revealed view holds the others' cards too."""
    return f"the {_card(card)}" if visible else "a card"


def _plays(seen: Facts, trick: Sequence[Move]) -> str:
    return "; ".join(
        f"{_who(seen, seat)} {'played' if turn else 'led'} the {_card(card)}" for turn, (seat, card) in enumerate(trick)
    )


def _winner(seen: Facts, trick: Sequence[Move]) -> int:
    contenders = [(seat, card) for seat, card in trick if seen.suit(card) in (seen.trump, seen.suit(trick[0].action))]
    if seen.rules.duplicate_wins == "second":
        contenders.reverse()  # `max` keeps the first of equals
    return max(contenders, key=lambda play: seen.power(play[1]))[0]


def _cards(seen: Facts, cards: Iterable[str]) -> str:
    return ", ".join(_card(card, _bower(seen, card)) for card in in_display_order(seen, cards))


def _bower(seen: Facts, card: str) -> str:
    if card == JOKER or card[0] != "J" or seen.suit(card) != seen.trump:
        return ""
    return "the right bower" if card[1] == seen.suit(card)[0] else "the left bower"


def _card(card: str, remark: str = "") -> str:
    return f"{_card_in_words(card)} ({card}, {remark})" if remark else f"{_card_in_words(card)} ({card})"


def _card_in_words(card: str) -> str:
    if card == JOKER:
        return "joker"
    return f"{RANK_WORDS[RANKS.index(card[0])]} of {SUITS[SUIT_LETTERS.index(card[1])]}"

"""Describing the game to the person in seat 0, using only what that seat can see."""

from collections.abc import Iterable

from rich.console import Console
from rich.text import Text

from euchre_env.cards import JOKER, SUIT_LETTERS, is_card
from euchre_env.experiments.terminal.answers import menu
from euchre_env.render import SUIT_SIGNS, card_face
from euchre_env.rules.definition import Rules
from euchre_env.state.finished import Finished
from euchre_env.state.prompt import in_display_order
from euchre_env.state.situation import FACE_DOWN, Move, Situation

PERSON = 0

_SEAT_NAMES = {
    2: ("Opponent",),
    3: ("Left", "Right"),
    4: ("Left", "Across", "Right"),
    5: ("Left", "Far left", "Far right", "Right"),
    6: ("Left", "Far left", "Across", "Far right", "Right"),
}
_QUESTIONS = {
    "order": "Order it up?",
    "name": "Name trump:",
    "alone": "Go alone?",
    "discard": "Discard:",
    "play": "Your card:",
    "auction": "How many tricks?",
    "defend": "Defend alone?",
    "call-partner": "Call a suit for your partner:",
    "give": "Put a card under:",
}
_PHRASES = {
    ("order", "under"): "went under",
    ("alone", "alone"): "went alone",
    ("alone", "partner"): "did not go alone",
    ("defend", "alone"): "defended alone",
    ("defend", "partner"): "did not defend alone",
}
_TWO_SEAT_PHRASES = {"alone": "promised every trick", "partner": "did not promise every trick"}
_VERBS = {"order": "ordered up", "name": "named", "discard": "discarded", "call-partner": "called", "give": "put under"}


def player_names(rules: Rules) -> tuple[str, ...]:
    """Return what the person calls each seat, such as "Left" or "Partner"."""
    names = ["You", *_SEAT_NAMES[rules.seats]]
    for seat in range(rules.sides, rules.seats, rules.sides):
        names[seat] = "Partner" if rules.seats == 4 else f"{'Left' if seat == 2 else 'Right'} partner"
    return tuple(names)


class Narrator:
    """Prints the moves, the table and the questions to a console. ``names`` holds each seat's name."""

    def __init__(self, rules: Rules, console: Console) -> None:
        self.rules, self.console, self.names = rules, console, player_names(rules)
        self.side_names = ("We", "They") if rules.sides < rules.seats else self.names
        self._suits = SUIT_SIGNS if console.encoding.startswith("utf") else SUIT_LETTERS
        self._after_blank_line = False

    def say(self, *parts: str | Text, style: str = "") -> None:
        """Print the parts as one line. With no parts, print a blank line, unless the previous line was blank."""
        if parts or not self._after_blank_line:
            self.console.print(Text.assemble(*parts, style=style))
        self._after_blank_line = not parts

    def shown(self, action: str) -> Text:
        """Return an action as it is displayed: a card with its suit's symbol and colour, and anything else as words."""
        if action == FACE_DOWN or not is_card(action):
            return Text("a card" if action == FACE_DOWN else action.replace("-", " "))
        if action == JOKER:
            return Text("Joker", "bold")
        return Text(card_face(action, self._suits), "bold red" if action[1] in "dh" else "bold")

    def tally(self, by_side: Iterable[int]) -> str:
        """Format one number for each side, such as "We 3, They 1"."""
        return ", ".join(f"{name} {number}" for name, number in zip(self.side_names, by_side, strict=True))

    def new_hand(self, number: int, seen: Situation) -> None:
        """Print a hand's heading, with the score, the dealer and the upcard."""
        self.say()
        self.console.rule(Text(f"Hand {number}: {self.tally(seen.score)}", "bold"), style="dim", align="left")
        turned: list[str | Text] = [" and turned up ", self.shown(seen.upcard)] if seen.upcard else []
        self.say(f"{self.names[seen.dealer]} dealt", *turned, ".")

    def move(self, before: Situation, after: Situation, move: Move) -> None:
        """Print a move, and the trick's winner if it ends one. ``before`` and ``after`` are the person's views."""
        phase, action = before.phase, move.action
        phrase: list[str | Text] = [_VERBS.get(phase, "played" if before.trick else "led"), " ", self.shown(action)]
        if action == "pass":
            phrase = ["passed"]
        elif phase == "auction":
            phrase = [self.shown(action)]
        elif phase == "alone" and self.rules.seats == 2:
            phrase = [_TWO_SEAT_PHRASES[action]]
        elif (phase, action) in _PHRASES:
            phrase = [_PHRASES[phase, action]]
        elif phase == "order" and move.seat == before.dealer:
            phrase[0] = "picked up"
        self.say(f"  {self.names[move.seat]} ", *phrase, Text(" (no choice)" * (len(before.legal) == 1), "dim"))
        if len(after.tricks) > len(before.tricks):
            winner = next(seat for seat, won in enumerate(after.tricks_won) if won > before.tricks_won[seat])
            self.say(f"  {self.names[winner]} won trick {len(after.tricks)}: {self._tricks(after)}", style="cyan")
            self.say()

    def question(self, seen: Situation) -> None:
        """Print what the person needs for a decision (trump, the trick, the hand and so on), then the choices."""
        self.say()
        if seen.trump:
            maker = f"{self.names[seen.maker or 0]}{', alone' * seen.alone}"
            self._row("Trump", Text(f"{seen.trump.replace('-', ' ')} ({maker})"))
        elif seen.upcard:
            state = "turned down" if seen.phase == "name" and seen.upcard != JOKER else "up"
            self._row("Upcard", self.shown(seen.upcard) + f" {state}; {self.names[seen.dealer]} dealt")
        if self.rules.teams == "call-ace" and seen.phase == "play" and not seen.alone:
            self._row("Called", Text(seen.bids[-1].action))
        for seat, cards in enumerate(seen.face_up):
            if cards:
                self._row("Face up", self._cards(seen, cards) + f" ({self.names[seat]})")
        if seen.trick:
            self._row("Trick", Text("  ").join(self._play(*move) for move in seen.trick))
        self._row("Your hand", self._cards(seen, seen.hand) if seen.hand else Text("not yet seen"))
        self.choices(seen)

    def choices(self, seen: Situation) -> None:
        """Print the question for this phase, with the menu of legal moves."""
        question = _QUESTIONS[seen.phase]
        if seen.phase == "alone" and self.rules.seats == 2:
            question = "Promise every trick? (alone is yes, partner is no)"
        options = [Text.assemble((f"{key}) ", "dim"), self.shown(action)) for key, action in menu(seen).items()]
        if seen.phase == "auction":
            bids = [key for key in menu(seen) if key.isdigit()]
            options = [
                *options[: -len(bids)],
                Text(f"{'or ' * (len(options) > len(bids))}a number from {bids[0]} to {bids[-1]}"),
            ]
        self.say(Text(f"{question}  ", "bold"), Text("  ").join(options))

    def hand_over(self, hand: Finished) -> None:
        """Print a finished hand's result and the points scored."""
        if hand.maker[0] < 0:
            self.say("Everyone passed, and the hand is thrown in.", style="bold")
            return
        makers = " and ".join(name for name, made in zip(self.names, hand.makers[0], strict=True) if made)
        taken = int((hand.tricks * hand.makers).sum())
        result = f"{makers} took {taken} of {self.rules.hand_size}{': euchred' * bool(hand.euchred[0])}."
        changes = -hand.points[0] if self.rules.countdown else hand.points[0]
        scored = ", ".join(f"{name} {n:+}" for name, n in zip(self.side_names, changes.tolist(), strict=True) if n)
        self.say(f"{result} {scored}", style="bold")

    def _play(self, seat: int, card: str) -> Text:
        return Text.assemble(f"{self.names[seat]} ", self.shown(card))

    def _tricks(self, seen: Situation) -> str:
        return self.tally(sum(seen.tricks_won[side :: self.rules.sides]) for side in range(self.rules.sides))

    def _cards(self, seen: Situation, cards: tuple[str, ...]) -> Text:
        return Text(" ").join(map(self.shown, in_display_order(seen, cards)))

    def _row(self, title: str, content: Text) -> None:
        self.say(Text(f"{title:<11}", "dim"), content)

"""Any `Rules` in plain words: the rules common to all games, with each option's own sentence from its declaration."""

from euchre_env.rules.definition import Rules, RulesLike
from euchre_env.rules.options import Topic, Wording, changed_options, counted, declarations


def summary(rules: RulesLike) -> str:
    """One line: who plays, with which pack, the main house rules, and to what score."""
    game = Rules.of(rules)
    teams = {
        "fixed": " in two teams" if game.seats > 2 else "",
        "cutthroat": ", cutthroat",
        "call-ace": ", called partner",
    }
    pack = f"{game.deck} cards and a joker" if game.joker else f"{game.deck} cards"
    labels = [_worded(game, name, option.label) for name, option in declarations(type(game)).items()]
    goal = counted(game.deals, "deal") if game.deals else f"{'down from' if game.countdown else 'to'} {game.target}"
    return ", ".join([f"{game.seats} players{teams[game.teams]}", pack, *filter(None, labels), goal])


def explain(rules: RulesLike, departures: bool = True) -> str:
    """The whole game, as short unwrapped paragraphs of ASCII with a blank line between them.

    ``departures`` adds notes on where the game differs from its source texts.
    """
    game = Rules.of(rules)
    declared = declarations(type(game))
    unused = {name: _sentence(game, name) for name in declared}
    paragraphs = _outline(game, unused)
    for name, sentence in unused.items():
        paragraphs[declared[name].topic].append(sentence)
    for topic, sentence in _departures(game) if departures else ():
        paragraphs[topic].append(sentence)
    return "\n\n".join(f"{topic}. {' '.join(filter(None, sentences))}" for topic, sentences in paragraphs.items())


def _worded(rules: Rules, name: str, wording: Wording) -> str:
    """An option's sentence or label. Fixed words apply only when the option is not at its default."""
    if not isinstance(wording, str):
        return wording(rules)
    return wording if name in changed_options(rules) else ""


def _sentence(rules: Rules, name: str) -> str:
    option, value = declarations(type(rules))[name], getattr(rules, name)
    if option.sentence is not None:
        return _worded(rules, name, option.sentence)
    return _worded(rules, name, f"{option.meaning}." if value is True else f"{option.meaning}: {str(value).lower()}.")


def _outline(rules: Rules, sentences: dict[str, str]) -> dict[Topic, list[str]]:
    """The start of each paragraph: the common rules, and the options whose sentences need a place among them.

    Those are taken out of ``sentences``. The others follow in the order of their declarations.
    """
    take = sentences.pop
    joker = "the joker, " if rules.joker else ""
    return {
        "Table": [],
        "Deal": [
            take("hand_size"),
            take("covered"),
            "One more is turned up." if rules.bidding == "upcard" else "",
            f"That leaves {counted(rules.stock, 'card')} in the stock." if rules.stock else "",
            "The deal moves to the left after every hand.",
        ],
        "Making trump": [
            take("bidding"),
            take("no_trump"),
            take("low_trump"),
            take("stick_the_dealer"),
            take("dealer_needs_trump"),
            take("joker"),
        ],
        "Going alone": [take("loners")],
        "Play": [
            "The lead is on the dealer's left, skipping anyone who sits out.",
            take("loner_lead"),
            take("trump_lead"),
            "Follow suit if you can, or else play any card.",
            "Face-up cards count as part of the hand, and a card that is uncovered is turned when the trick ends."
            if rules.covered
            else "",
            f"The top trumps are {joker}the jack of trump and then the other jack of that colour; "
            "otherwise aces are high.",
            "The highest trump wins the trick, or else the highest card of the suit led, and the winner leads next.",
        ],
        "Scoring": [],
        "The match": [
            take("target"),
            "Players who finish level at the top share the win." if rules.sides > 2 else "",
            "If both get there at once, the higher score wins, and the bidder wins a tie."
            if rules.bidding == "auction" and not rules.deals
            else "",
        ],
    }


def _departures(rules: Rules) -> list[tuple[Topic, str]]:
    """Notes on where a game departs from the texts that it comes from, each naming the option that follows them."""
    preset = str(rules).partition(":")[0]
    notes: list[tuple[Topic, str]] = []
    if preset in ("columbus", "classic") and rules.bidding == "upcard" and not rules.may_discard_upcard:
        note = "Barring the upcard as the discard is our choice: the source texts lean to may-discard-upcard=true."
        notes.append(("Making trump", note))
    if rules.teams == "call-ace" and not rules.ace_only:
        note = (
            "That silence is our choice: in the source text, playing the card reveals the partner, "
            "as it does with ace-only=true."
        )
        notes.append(("Making trump", note))
    if preset == "columbus" and rules.defend_alone == "off":
        note = "Having no lone defence is our choice: the source text mentions one, as with defend-alone=always."
        notes.append(("Going alone", note))
    return notes

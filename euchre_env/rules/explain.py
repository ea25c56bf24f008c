"""Any `Rules` in plain words."""

from euchre_env.cards import card_names
from euchre_env.rules.definition import Rules, RulesLike


def summary(rules: RulesLike) -> str:
    """One line: who plays, with what, and to what score."""
    game = Rules.of(rules)
    teams = {"fixed": " in two teams" * (game.seats > 2), "cutthroat": ", cutthroat", "call-ace": ", called partner"}
    bidding = {"upcard": "", "call": "trump called", "auction": "bidding for tricks", "forced": "forced trump"}
    customs = {
        f"{game.hand_size} each": game.hand_size != 5,
        bidding[game.bidding]: game.bidding != "upcard",
        "stick the dealer": game.stick_the_dealer,
        "no loners": not game.loners and game.teams == "fixed" and game.seats > 2,
        "no lone trump": game.dealer_needs_trump,
        "early discard": game.discard_before_alone,
        "Canadian loner": game.canadian_loner,
        "Brownstown": game.brownstown,
        "defend alone": game.defend_alone != "off",
        "going under": game.going_under,
        "for money": game.money,
    }
    goal = _count(game.deals, "deal") if game.deals else f"{'down from' if game.countdown else 'to'} {game.target}"
    parts = [f"{game.seats} players{teams[game.teams]}", f"{game.deck} cards{' and a joker' * game.joker}"]
    return ", ".join([*parts, *(custom for custom, applies in customs.items() if applies), goal])


def explain(rules: RulesLike) -> str:
    """The whole game, as short unwrapped paragraphs of ASCII with a blank line between them."""
    game = Rules.of(rules)
    paragraphs = {
        "Table": _table(game),
        "Deal": _deal(game),
        "Making trump": _making_trump(game) + _departures_in_making_trump(game),
        "Going alone": _going_alone(game) + _departures_in_going_alone(game),
        "Play": _play(game),
        "Scoring": _scoring(game),
        "The match": _match(game),
    }
    return "\n\n".join(f"{title}. {' '.join(filter(None, sentences))}" for title, sentences in paragraphs.items())


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _table(rules: Rules) -> list[str]:
    teams = {
        "fixed": f"in two teams of {rules.seats // 2}, seated alternately" if rules.seats > 2 else "head to head",
        "cutthroat": "each with a score of their own; whoever makes trump plays against all the others",
        "call-ace": "each with a score of their own; whoever makes trump calls a partner for that hand",
    }
    lowest = card_names(rules.deck)[0][0].replace("T", "10")
    pack = f"{rules.deck} cards, {'two of each ' * (rules.deck == 48)}from {lowest} to ace"
    return [f"{rules.seats} players, {teams[rules.teams]}.", f"The pack has {pack}{', and a joker' * rules.joker}."]


def _deal(rules: Rules) -> list[str]:
    return [
        f"Each player gets {rules.hand_size} cards.",
        "Four are held, four lie face up, and four lie beneath those, unseen even by their owner." * rules.covered,
        "One more is turned up." * (rules.bidding == "upcard"),
        f"That leaves {_count(rules.stock, 'card')} in the stock." * (rules.stock > 0),
        "The deal moves to the left after every hand.",
    ]


def _making_trump(rules: Rules) -> list[str]:
    procedure = {
        "upcard": "From the dealer's left, each player may order up the upcard's suit or pass. On an order the dealer "
        f"takes the upcard and discards {'any card, even the upcard' if rules.may_discard_upcard else 'another card'}. "
        "If all pass, each in turn may name another suit.",
        "call": "From the dealer's left, each player may name any suit or pass.",
        "auction": f"Starting with the non-dealer, the two bid tricks, from {rules.min_bid} up to {rules.hand_size}, "
        "raising in turn until one passes. The high bidder names any suit.",
        "forced": "The player on the dealer's left must name a suit after seeing "
        f"{_count(rules.first_packet or 0, 'card')}.",
    }
    return [
        procedure[rules.bidding],
        "No trump may be named in place of a suit." * rules.no_trump,
        "Low trump may be named in place of a suit: no trump, with the ranks upside down." * rules.low_trump,
        "If nobody has made trump by the last turn, the dealer must." * rules.stick_the_dealer,
        "If nobody makes trump, the hand is thrown in." * (not rules.stick_the_dealer and rules.bidding != "forced"),
        "To pick up unbidden, the dealer must hold a card of the upcard's suit; the left bower does not count."
        * rules.dealer_needs_trump,
        "If the joker is turned up, the dealer names trump before looking at any cards, then takes it."
        * (rules.joker and rules.bidding == "upcard"),
        *(_going_under(rules) if rules.going_under else []),
        *(_calling_a_partner(rules) if rules.teams == "call-ace" else []),
    ]


def _going_under(rules: Rules) -> list[str]:
    return [
        "Before bidding on the upcard, a player may go under: swap three nines and tens"
        f"{', or three queens,' * rules.under_queens} for the stock.",
        "Each player may do so once." if rules.under_repeated else "Only one player may do so in a hand.",
        f"The cards given up are {'shown' if rules.show_cards else 'not shown'}.",
    ]


def _calling_a_partner(rules: Rules) -> list[str]:
    card = "its ace" if rules.ace_only else "its highest card in play"
    return [
        f"Last, the maker calls a suit other than trump, and whoever holds {card} is the partner.",
        "Nobody is told until the hand is scored. A maker who holds that card, or finds no partner, counts as alone.",
    ]


def _going_alone(rules: Rules) -> list[str]:
    if not rules.loners:
        offer = "The maker cannot choose to go alone."
    elif rules.seats == 2:
        offer = "The maker may go alone, which is a promise to take every trick."
    elif rules.teams == "call-ace":
        offer = "The maker may go alone instead of calling a partner."
    else:
        offer = "The maker may go alone, and the rest of that team sits out."
    against = "a lone maker" if rules.defend_alone == "vs_loner" else "any maker"
    when = "after" if rules.discard_before_alone else "before"
    return [
        offer,
        f"The choice comes after the dealer takes the upcard, and {when} the discard."
        * (rules.loners and rules.bidding == "upcard"),
        "The dealer's partner must go alone on ordering up." * rules.canadian_loner,
        "When the player on the dealer's right orders up alone, the dealer discards after seeing the opening lead."
        * rules.brownstown,
        f"One defender may play alone against {against}." * (rules.defend_alone != "off"),
    ]


def _departures_in_making_trump(rules: Rules) -> list[str]:
    """Where a game of the source texts leans against them, and the option that follows them."""
    sentences = []
    if _preset_name(rules) in ("columbus", "classic") and rules.bidding == "upcard" and not rules.may_discard_upcard:
        sentences.append(
            "Barring the upcard as the discard is our choice: the source texts lean to may-discard-upcard=true."
        )
    if rules.teams == "call-ace" and not rules.ace_only:
        sentences.append(
            "That silence is our choice: in the source text, playing the card reveals the partner, "
            "as it does with ace-only=true."
        )
    return sentences


def _departures_in_going_alone(rules: Rules) -> list[str]:
    if _preset_name(rules) == "columbus" and rules.defend_alone == "off":
        return ["Having no lone defence is our choice: the source text mentions one, as with defend-alone=always."]
    return []


def _preset_name(rules: Rules) -> str:
    return str(rules).partition(":")[0]


def _play(rules: Rules) -> list[str]:
    return [
        "The lead is on the dealer's left, skipping anyone who sits out.",
        "Against a loner it is on the loner's left instead." * (rules.loner_lead == "loner_left"),
        "The opening lead must be a trump, if the leader has one." * rules.trump_lead,
        "Follow suit if you can, or else play any card.",
        "Face-up cards count as part of the hand, and a card that is uncovered is turned when the trick ends."
        * rules.covered,
        f"The top trumps are {'the joker, ' * rules.joker}the jack of trump and then the other jack of that colour; "
        "otherwise aces are high.",
        "The highest trump wins the trick, or else the highest card of the suit led, and the winner leads next.",
        f"Of two identical cards the {rules.duplicate_wins} played wins." * (rules.deck == 48),
    ]


def _scoring(rules: Rules) -> list[str]:
    size = rules.hand_size
    if rules.bidding == "auction":
        return [
            "Each trick scores 1 point, but a bidder who falls short scores nothing and loses the amount bid.",
            f"Bidding and taking all {size} wins the game at any score.",
        ]
    march = f"{rules.march_tricks} or more" if (rules.march_tricks or size) < size else f"all {size}"
    defenders = "the defence" if rules.teams == "fixed" else "each defender"
    return [
        f"Making trump and taking at least {size // 2 + 1} tricks scores {_count(rules.made_points, 'point')}.",
        f"Taking {march} scores {rules.march_points}." * (rules.march_points != rules.made_points),
        f"Taking all {size} alone scores {rules.lone_march_points}." * (rules.loners or rules.teams == "call-ace"),
        f"Falling short is a euchre: {defenders} scores {rules.euchre_points}"
        f"{', and the makers lose 1' * rules.countdown}.",
        f"Euchring a loner scores {rules.euchred_loner_points}." * (rules.euchred_loner_points is not None),
        f"A lone defender's euchre scores {rules.lone_defender_points}." * (rules.defend_alone != "off"),
    ]


def _match(rules: Rules) -> list[str]:
    if rules.deals:
        goal = f"The best score after {_count(rules.deals, 'deal')} wins; if all are level, it is a draw."
    elif rules.countdown:
        goal = f"Each side starts at {rules.target}, points count down, and the first to reach 0 wins the game."
    else:
        goal = f"The first to {_count(rules.target or 0, 'point')} wins the game."
    return [
        goal,
        "Players who finish level at the top share the win." * (rules.sides > 2),
        "If both get there at once, the higher score wins, and the bidder wins a tie."
        * (rules.bidding == "auction" and not rules.deals),
        f"The first to win {rules.games_to_win} games wins the match." * (rules.games_to_win > 1),
        "Points beyond the target start the winner's next game." * rules.lapping,
        f"Each loser pays ${rules.stake_per_game:g} for the game and ${rules.stake_per_point:g} a point of the margin."
        * rules.money,
        f"A match still undecided after {_count(rules.max_hands, 'hand')} is cut short, with no winner."
        * (not rules.deals),
    ]

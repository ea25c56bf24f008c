"""What the ploys in a study say, and the meanings of the words that they use."""

import re

from euchre_env.experiments.studies.verdicts import Study
from euchre_env.rules.definition import Rules
from euchre_env.util.files import printable

# Each term, the pattern that finds it in a ploy or a claim, and its meaning. docs/ploys.md is more exact.
_TERMS = (
    ("next", r"\bnext\b", "The other suit of the upcard's colour."),
    (
        "sure trick",
        r"sure trick",
        "A trump that must win: the right bower, the left and one more, the ace and two more.",
    ),
    ("likely trick", r"likely(?! to|$)", "A side ace, a bower, the ace of trumps, or a sure trick."),
    ("stopped", r"stopped", "A suit in which the hand would have a sure trick, were it trump."),
    (
        "coup",
        r"\bcoups\b",
        "Ordering up on a weak hand to stop a loner, at the price of a euchre. Also called donating.",
    ),
    ("coup hand", r"coup hand", "At most one trump, and no sure trick."),
    ("lone hand", r"lone hand", "Three sure tricks, or a hand that heuristic would play alone."),
    ("master", r"master", "A card that no opponent can beat in its own suit."),
    ("tenace", r"tenace", "Exactly two trumps, of which only the higher cannot be beaten."),
    ("finesse", r"finesse", "Playing the lower of two trumps while a card between them is still out."),
    ("Bloomington pickup", r"Bloomington", "The dealer picks up a poor suit to stop a loner in another."),
    ("Brownstown maneuver", r"Brownstown", "Against a third-seat loner, the dealer discards after his partner's lead."),
)
_WHAT_IS_DONATING = (
    "To donate is to order up on a weak hand, giving away a euchre to stop a loner. The book calls it a coup. "
    "For a hand of your own, euchre advise with --by score says when it pays."
)


def ploy_meanings(study: Study) -> dict[str, str]:
    """Return what each of the study's ploys and maxims says, by its name."""
    return {ploy.design.name: printable(ploy.design.summary) for ploy in study.ploys if ploy.design.summary}


def term_meanings(study: Study) -> dict[str, str]:
    """Return the meaning of each of the book's terms that the study's ploys and claims use."""
    texts = [ploy.design.summary for ploy in study.ploys if not ploy.design.is_maxim]
    texts += [text for each in study.claims for text in (each.claim.statement, each.claim.measured)]
    return {term: meaning for term, pattern, meaning in _TERMS if any(re.search(pattern, text) for text in texts)}


def notes(study: Study) -> list[str]:
    """Return what a reader needs besides the tables, such as which tests need other rules."""
    rules, found = study.agent.rules, []
    unmet = [(ploy.design.name, ploy.needs) for ploy in study.ploys]
    unmet += [(each.claim.name, each.needs) for each in study.claims]
    for needs in dict.fromkeys(needs for _, needs in unmet if needs):
        names = ", ".join(name for name, each in unmet if each == needs)
        found.append(f"Not tested, since {rules} does not have {needs}: {names}. The book's own --rules columbus does.")
    from_book = [ploy.design for ploy in study.ploys if not ploy.design.is_maxim]
    if rules.target != Rules().target and any(re.search(r"\d", design.summary) for design in from_book):
        found.append(
            f"A ploy's scores are for a game to 10. In this one to {rules.target}, it goes by the points needed."
        )
    if study.by and from_book:
        found.append(
            "Where two of the book's ploys apply, the situation counts only for the one that comes first in it."
        )
    if any(design.is_donation for design in from_book):
        found.append(_WHAT_IS_DONATING)
    return found

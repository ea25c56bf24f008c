"""The book's claims, each tested as a share that must lie within bounds.

Where the book gives no number, the bound is our own.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.duplicate import line_up
from euchre_env.agents.evaluation.intervals import SHARE, Bounds
from euchre_env.agents.evaluation.lineups import Lineup
from euchre_env.agents.evaluation.playout import finish
from euchre_env.agents.evaluation.schedule import Schedule
from euchre_env.cards import SUITS
from euchre_env.envs.batch import BatchEnv
from euchre_env.envs.replay import decks_of, make_moves, rewind
from euchre_env.errors import EuchreError
from euchre_env.experiments.studies.deals import with_brownstown
from euchre_env.experiments.studies.designs import BOOK, LONE_ACE, LONERS, Design, Needs, unmet
from euchre_env.experiments.studies.trials import Arms, following
from euchre_env.rules.definition import Rules
from euchre_env.state.finished import Finished
from euchre_env.state.situation import suit_sets
from euchre_env.tactics import FIRST_SEAT, THIRD_SEAT
from euchre_env.util.types import Array


@dataclass(frozen=True)
class Claim:
    """One of the book's claims, and how to measure it.

    Exactly one of the ``in_`` fields is set. Its function returns one value per case, and their mean is the share.

    Attributes
    ----------
    name
        The name by which `study` selects the claim.
    statement
        The claim, in words.
    measured
        The share that tests it, in words.
    above, below
        The claim is true if the share lies between these.
    bounds
        The range of a single case's value.
    in_auctions
        Takes a batch of self-play hands whose bidding is over, and the agent.
    in_trial
        A ploy's design, and a function that takes the arms of its trial.
    in_matches
        Takes the agent, and the number of duplicate matches to play.
    needs
        The values that some options of the rules must have for the claim to be tested, besides those of its trial.
    """

    name: str
    statement: str
    measured: str
    above: float = -math.inf
    below: float = math.inf
    bounds: Bounds = SHARE
    in_auctions: Callable[[BatchEnv, Agent], Array] | None = None
    in_trial: tuple[Design, Callable[[Arms], Array]] | None = None
    in_matches: Callable[[Agent, int], Array] | None = None
    needs: Needs = ()

    def unmet_by(self, rules: Rules) -> str | None:
        """Return the options that the claim needs and these rules lack, or None."""
        return unmet(self.in_trial[0].needs if self.in_trial else self.needs, rules)


def _hand(batch: BatchEnv, seats: Array) -> Array:
    return np.asarray(batch.hands[np.arange(len(batch)), seats])


def _made_by(batch: BatchEnv, place: int) -> Array:
    return np.asarray(batch.maker == (batch.dealer + place) % 4)


def _thrown_in(batch: BatchEnv, agent: Agent) -> Array:
    return np.asarray(batch.maker < 0)


def _without_a_bower(batch: BatchEnv, agent: Agent) -> Array:
    """For each hand with a trump suit, whether the maker holds neither bower."""
    made = batch[(batch.maker >= 0) & (batch.trump < len(SUITS))]
    trump, jack_of_clubs = made.trump, batch.action_names.index("Jc")
    return np.asarray(_hand(made, made.maker) >> jack_of_clubs & (1 << trump | 1 << (trump ^ 3)) == 0)


def _named_next(batch: BatchEnv, agent: Agent) -> Array:
    """For each hand in which first seat called in the second round, whether it called next."""
    named = batch[_made_by(batch, FIRST_SEAT) & ~batch.picked_up]
    return np.asarray(named.trump == named.upcard & 3 ^ 3)


def _dealer_is_void(batch: BatchEnv, agent: Agent) -> Array:
    """For each hand in which the upcard was not picked up, whether the dealer has no card printed with its suit."""
    down = batch[~batch.picked_up]
    printed_suit = suit_sets(batch.rules, "no-trump")[down.upcard & 3]
    return np.asarray(_hand(down, down.dealer) & printed_suit == 0)


def _lone_marches(batch: BatchEnv, agent: Agent, place: int) -> Array:
    """Replay each hand in which first seat ordered up alone, and return whether the loner marches.

    In the replay the loner's cards are swapped with those of the seat at ``place``, which makes the same call.
    """
    loners = batch[_made_by(batch, FIRST_SEAT) & batch.picked_up & batch.alone]
    if not len(loners):
        return np.zeros(0)
    size, names = batch.rules.hand_size, batch.action_names
    here, there = ((loners.dealer[:, None] + each) % 4 * size + np.arange(size) for each in (FIRST_SEAT, place))
    decks, rows = decks_of(loners), np.arange(len(loners))[:, None]
    decks[rows, here], decks[rows, there] = decks[rows, there], decks[rows, here]
    replay = rewind(loners, decks=decks, rules=agent.rules)
    make_moves(replay, [names.index("pass")] * (place - FIRST_SEAT))
    replay.step(np.array([names.index(suit) for suit in SUITS])[loners.upcard & 3])
    finish(replay, agent, until=lambda tables: tables.in_phase("alone"))  # the dealer may discard first
    make_moves(replay, [names.index("alone")])
    finish(replay, agent)
    return replay.finished().marched.astype(np.float64)


def _third_seat_minus_first(batch: BatchEnv, agent: Agent) -> Array:
    return np.asarray(_lone_marches(batch, agent, THIRD_SEAT) - _lone_marches(batch, agent, FIRST_SEAT))


def _effect_of_brownstown(batch: BatchEnv, agent: Agent) -> Array:
    try:
        players = following(with_brownstown(agent, True), ("brownstown_discard",)), with_brownstown(agent, False)
    except EuchreError:  # the Brownstown rule clashes with another house rule of this game
        return np.zeros(0)
    with_it, without = (_lone_marches(batch, player, THIRD_SEAT) for player in players)
    return np.asarray(with_it - without)


def _takes_its_trick(hands: Finished, cards: Array) -> Array:
    """For each hand, whether the one card in its bit set ``cards`` won a trick."""
    winning = hands.winning_cards
    return np.asarray(((winning >= 0) & (cards[:, None] >> winning.clip(0) & 1 == 1)).any(axis=1), np.float64)


def _finesse_wins(arms: Arms) -> Array:
    return _takes_its_trick(arms.followed, arms.allowed)


def _ace_kept_minus_led(arms: Arms) -> Array:
    return np.asarray(_takes_its_trick(arms.broken, arms.allowed) - _takes_its_trick(arms.followed, arms.allowed))


def _call_is_made(arms: Arms) -> Array:
    return ~arms.followed.euchred


def _opponents_march_alone(arms: Arms) -> Array:
    hands = arms.broken
    theirs = hands.maker % 2 != arms.start.player % 2
    return np.asarray(theirs & hands.alone & hands.marched)


def _matches_won(opponent: str, agent: Agent, matches: int) -> Array:
    schedule = Schedule.of(agent.rules, matches=matches, seed=agent.seed, threads=agent.threads)
    side = [agent.own, agent.partner] if isinstance(agent, Lineup) else [agent]
    return np.concatenate([shares for _, shares in line_up(schedule, side, opponent).play()])


_LISTED = (
    Claim(
        "programs_pass_out",
        "Programmed players would pass out a third to a half of the deals",
        "hands thrown in",
        above=1 / 3,
        below=1 / 2,
        in_auctions=_thrown_in,
        needs=(("stick_the_dealer", False),),
    ),
    Claim(
        "programs_need_a_bower",
        "They hardly ever call without a bower",
        "makers with no bower",
        below=0.05,
        in_auctions=_without_a_bower,
    ),
    Claim(
        "programs_ignore_next",
        "They ignore next",
        "first seat's second-round calls that are next (a third would be by chance)",
        below=0.4,
        in_auctions=_named_next,
    ),
    Claim(
        "finesse_beats_evens",
        "A finesse does better than evens",
        "finesses that take the trick",
        above=0.5,
        in_trial=(BOOK["finesse"], _finesse_wins),
    ),
    Claim(
        "third_seat_loner_is_hard",
        "A loner is hard from third seat",
        "lone march rate from third seat, minus that of the same cards from first seat",
        below=0,
        bounds=SHARE.of_difference,
        in_auctions=_third_seat_minus_first,
        needs=LONERS,
    ),
    Claim(
        "brownstown_stops_loners",
        "That is partly because of the Brownstown maneuver",
        "third seat's lone march rate with the rule and its discard, minus that without",
        below=0,
        bounds=SHARE.of_difference,
        in_auctions=_effect_of_brownstown,
        needs=LONERS,
    ),
    Claim(
        "coups_often_score",
        "Coups often score anyway",
        "Columbus coups that are made",
        above=0.2,
        in_trial=(BOOK["columbus_coup"], _call_is_made),
    ),
    Claim(
        "bloomington_is_often_made",
        "Bloomington pickups are often made",
        "Bloomington pickups that are made",
        above=0.2,
        in_trial=(BOOK["bloomington"], _call_is_made),
    ),
    Claim(
        "a_loner_is_never_likely",
        "The opponents' chance of a loner is never high",
        "the opponents' lone marches when first seat passes a jack on a coup hand with no ace",
        below=1 / 3,
        in_trial=(BOOK["bubinski"], _opponents_march_alone),
    ),
    Claim(
        "dealer_is_void",
        "A dealer who turned a suit down is void in it",
        "dealers who are void in the suit turned down",
        above=0.5,
        in_auctions=_dealer_is_void,
    ),
    Claim(
        "a_lone_ace_can_wait",
        "Against a loner, a lone ace is nearly as likely to win later as on the opening lead",
        "aces that win when kept, minus those that win when led",
        above=-0.05,
        bounds=SHARE.of_difference,
        in_trial=(LONE_ACE, _ace_kept_minus_led),
    ),
    Claim(
        "strategy_is_minor",
        "Strategy counts for little",
        "matches won against the beginner's rule three-trumps",
        below=0.55,
        in_matches=partial(_matches_won, "three-trumps"),
    ),
    Claim(
        "formulas_are_not_enough",
        "Formulas are not enough",
        "matches won against heuristic",
        above=0.5,
        in_matches=partial(_matches_won, "heuristic"),
    ),
)
CLAIMS = {claim.name: claim for claim in _LISTED}

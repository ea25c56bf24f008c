"""The `bidding` function: every policy bids the same deals against the same opponents, with the same card play."""

import os
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.composed import Composed
from euchre_env.agents.evaluation.duplicate import line_up
from euchre_env.agents.evaluation.identity import same_player
from euchre_env.agents.evaluation.lineups import require_partners
from euchre_env.agents.evaluation.schedule import DEFAULT_BATCH, DEFAULT_DEALS, Schedule
from euchre_env.agents.search.rollouts import rewards_of
from euchre_env.agents.specs import AgentLike
from euchre_env.envs.batch import Purpose
from euchre_env.errors import EuchreError, whole_number
from euchre_env.experiments.bidding_benchmark.auctions import (
    POLICY,
    dealt,
    opponents_named,
    places_taken,
    play_deals,
    roles,
)
from euchre_env.experiments.bidding_benchmark.losses import find_losses
from euchre_env.experiments.bidding_benchmark.rates import Rates
from euchre_env.experiments.bidding_benchmark.report import FILES, write_report
from euchre_env.experiments.bidding_benchmark.results import HAND, Benchmark, PolicyResult
from euchre_env.experiments.common.defaults import DEFAULT_AGENT
from euchre_env.experiments.report.rows import Stages
from euchre_env.rules.definition import RulesLike
from euchre_env.state.finished import Finished
from euchre_env.util.files import claim_folder, printable
from euchre_env.util.types import Array, Progress

DEFAULT_LOST_DEALS = 200
DEFAULT_WORLDS = 32
MAX_POLICIES = 20
_MOST_RESULTS = 3 * 10**7  # the limit on policies times deals; all are kept in memory, about 1 GB with two sides
_MOST_LOST_DEALS = 100_000
_MOST_WORLDS = 4096
_DEALS_PER_MATCH = 20  # by default one match is played for every this many deals
_DEFAULT_MATCH_RANGE = 20, 2000  # the least and the most matches that the default may come to
_MATCH_COST, _WORLD_COST = 36, 12  # for the progress bar: about how many deals take as long as a match, and a world


def bidding(
    policies: AgentLike | Sequence[AgentLike],
    *more: AgentLike,
    partner: AgentLike | None = None,
    opponents: AgentLike | None = None,
    against: AgentLike | None = None,
    play: AgentLike = DEFAULT_AGENT,
    check_play: AgentLike = "heuristic",
    deals: int = DEFAULT_DEALS,
    matches: int | None = None,
    lost_deals: int | None = None,
    worlds: int = DEFAULT_WORLDS,
    rules: RulesLike = "standard",
    seed: int = 0,
    purpose: Purpose = "reporting",
    batch_size: int = DEFAULT_BATCH,
    threads: int | None = None,
    out: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
) -> Benchmark:
    """Compare bidding policies on the same deals, against the same opponents, with the card play held fixed.

    docs/bidding.md explains the figures.

    Parameters
    ----------
    policies, *more
        Up to 20 bidding policies, as a list or as separate arguments.
    partner
        The agent or population that bids in the partner's seat. By default each policy is its own partner.
    opponents, against
        Two names for the agent or population that bids for the opponents, which is `champion` by default.
    play
        The agent that plays the cards in every seat.
    check_play
        A second card player, which should infer nothing from the bids. It checks that the ranking does not depend on
        ``play``.
    deals
        The number of duplicate deals for each policy. Each deal is played once with the policy on each side, or
        with a ``partner`` in each seat.
    matches
        The number of duplicate matches that measure the chance of winning, or 0 for none. By default one for every 20
        deals, but from 20 to 2,000.
    lost_deals
        The number of deals on which rollouts measure the points that each decision loses, or 0 for none. 200 by
        default.
    worlds
        The number of worlds (sampled layouts of the hidden cards) in which each legal bid is played out on those deals.
    rules
        The game.
    seed
        Seeds the deals and the agents.
    purpose
        The stream of deals to draw from. Use ``"tuning"`` while choosing among policies, so that the ``"reporting"``
        deals stay unseen.
    batch_size
        The number of tables played at once. It changes no result.
    threads
        The number of threads; by default one for each core.
    out
        A folder for ``report.html``, ``deals.csv``, ``result.json`` and the TensorBoard log.
    progress
        Called with the fraction of the work that is done.

    Returns
    -------
    Benchmark
        Each policy's results, and the paired differences between policies.

    Raises
    ------
    EuchreError
        If a number is out of range, policies times deals is over 30 million, an agent cannot be loaded for these rules,
        the game has no partner to seat, ``opponents`` and ``against`` differ, or ``out`` already holds a report.
    """
    schedule = Schedule.of(rules, deals, None, seed, purpose, batch_size, threads)
    specs = [*policies, *more] if isinstance(policies, list | tuple) else [policies, *more]
    whole_number("the number of policies", len(specs), 1, MAX_POLICIES)
    deals = schedule.units  # now validated
    if len(specs) * deals > _MOST_RESULTS:
        raise EuchreError(f"policies x deals may be at most {_MOST_RESULTS:,}")
    usual_matches = int(np.clip(deals // _DEALS_PER_MATCH, *_DEFAULT_MATCH_RANGE))
    matches = _sample_size("matches", matches, usual_matches, _MOST_RESULTS // len(specs))
    lost_deals = min(_sample_size("lost_deals", lost_deals, DEFAULT_LOST_DEALS, _MOST_LOST_DEALS), deals)
    worlds = whole_number("worlds", worlds, 8, _MOST_WORLDS)
    others = [opponents_named(opponents, against), play, check_play]
    if partner is not None:
        require_partners(schedule.rules)
        others.append(partner)
    loaded = schedule.load_each([*specs, *others])
    bidders, (theirs, player, checker, *partners) = loaded[: len(specs)], loaded[len(specs) :]
    beside = next(iter(partners), None)
    folder = None if out is None else claim_folder(out, FILES)

    shape = deals, places_taken(schedule.rules, beside)
    results = [
        PolicyResult(name, agent, np.zeros(shape, HAND), Rates(schedule.rules), same_player(agent, theirs, *partners))
        for name, agent in zip(_distinct_names(bidders), bidders, strict=True)
    ]
    cards = np.zeros((deals, schedule.rules.seats, schedule.rules.hand_size), np.int8)
    benchmark = Benchmark(
        results, schedule, theirs, player, checker, matches, worlds, cards, np.zeros(deals, np.int8), beside
    )
    match_cost, rollout_cost = _MATCH_COST * matches, _WORLD_COST * worlds * lost_deals
    stages = Stages(progress, len(specs) * (deals + match_cost + rollout_cost))
    _play_hands(benchmark, stages.next(len(specs) * deals))
    for result in results:
        if matches:
            plan = replace(schedule, episode="match", units=matches)
            side = [result.agent, *partners * (plan.rules.seats // plan.rules.sides - 1)]
            contest = line_up(plan, [Composed(bidder, player) for bidder in side], Composed(theirs, player))
            result.match_shares = np.concatenate([shares for _, shares in contest.play(stages.next(match_cost))])
        if lost_deals:
            report = stages.next(rollout_cost)
            result.losses = find_losses(schedule, result.agent, theirs, player, lost_deals, worlds, report, beside)
    if folder:
        write_report(benchmark, folder)
    return benchmark


def _sample_size(name: str, given: int | None, default: int, most: int) -> int:
    """Return a sample size, or its default, after checking that it is 0 or large enough for an interval."""
    if whole_number(name, default if given is None else given, 0, most) == 1:
        raise EuchreError(f"{name} must be either 0, to skip that measurement, or at least 2, which an interval needs")
    return default if given is None else int(given)


def _distinct_names(agents: list[Agent]) -> list[str]:
    names: list[str] = []
    for place, agent in enumerate(agents, 1):
        name = printable(agent.label)
        while name in names:
            name += f" #{place}"
        names.append(name)
    return names


def _play_hands(benchmark: Benchmark, progress: Progress) -> None:
    """Play every deal, and fill in the benchmark's cards and each policy's hands and rates."""
    schedule, results = benchmark.schedule, benchmark.policies
    rules, players = schedule.rules, list(dict.fromkeys([benchmark.play, benchmark.check_play]))
    partner, places = benchmark.partner, places_taken(rules, benchmark.partner)
    at_once = max(schedule.batch_size // places, 1)
    for first in range(0, schedule.units, at_once):
        deals = np.arange(first, min(first + at_once, schedule.units))
        batch, place = dealt(schedule, deals, partner)
        ended = list(play_deals(batch, place, [each.agent for each in results], benchmark.against, players, partner))
        for result, hands, with_check_play in zip(results, ended[0], ended[-1], strict=True):
            records = np.zeros(len(hands), HAND)
            records["points"], records["checked"] = _rewards(hands, place), _rewards(with_check_play, place)
            records["maker"] = np.where(hands.maker < 0, -1, hands.place_of(hands.maker))  # in bidding order
            records["trump"], records["alone"] = hands.trump, hands.alone
            result.hands[deals] = records.reshape(-1, places)
            result.rates.add(hands, roles(rules, place, partner) == POLICY)
        one_per_deal = hands[::places]
        in_bidding_order = (one_per_deal.dealer[:, None] + 1 + np.arange(rules.seats)) % rules.seats
        benchmark.cards[deals] = np.take_along_axis(one_per_deal.cards, in_bidding_order[..., None], axis=1)
        benchmark.upcards[deals] = one_per_deal.upcard
        progress((deals[-1] + 1) / schedule.units)


def _rewards(hands: Finished, place: Array) -> Array:
    return rewards_of(hands.points[:, None], place)[:, 0]

"""The `study` function, which selects the experiments, runs them and gives their verdicts."""

import os
from collections.abc import Sequence

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.lineups import lineup
from euchre_env.agents.evaluation.playout import bidding_is_over, finish
from euchre_env.agents.match_equity.measure import equity_of
from euchre_env.agents.match_equity.table import require_equity
from euchre_env.agents.rulebased.columbus import Columbus
from euchre_env.agents.specs import AgentLike, load
from euchre_env.agents.user_code.agent import import_named
from euchre_env.errors import EuchreError, unknown, whole_number
from euchre_env.experiments.common.defaults import DEFAULT_AGENT
from euchre_env.experiments.report.rows import Stages
from euchre_env.experiments.studies.breakdowns import Breakdown, By
from euchre_env.experiments.studies.claims import CLAIMS, Claim
from euchre_env.experiments.studies.deals import Dealing
from euchre_env.experiments.studies.designs import BOOK, DONATIONS, Design, Maxim, maxim_design, unmet
from euchre_env.experiments.studies.report import FILES, write_study
from euchre_env.experiments.studies.trials import PloyTrial, run_trials
from euchre_env.experiments.studies.verdicts import ClaimVerdict, Finding, PloyVerdict, Study, table_for
from euchre_env.rules.definition import Rules, RulesLike
from euchre_env.util.files import claim_folder, printable
from euchre_env.util.types import Array, Progress

DEFAULT_HANDS = 500_000
DEFAULT_SITUATIONS = 10_000
_MOST_HANDS = 10**8
_MOST_SITUATIONS = 10**6
_MOST_MATCHES = 100_000
_GROUPS = {"all": [*BOOK, *CLAIMS], "ploys": [*BOOK], "claims": [*CLAIMS]}
_GROUPS |= {word: [*DONATIONS] for word in ("donate", "donating", "donation", "safety")}

# The numbers of auctions and of matches that a study samples are ``hands`` divided by these.
_HANDS_PER_AUCTION = 3
_HANDS_PER_MATCH = 300


def study(
    names: str | Maxim | Sequence[str | Maxim] = "all",
    *more: str | Maxim,
    agent: AgentLike = DEFAULT_AGENT,
    partner: AgentLike | None = None,
    opponents: AgentLike | None = None,
    by: By | None = None,
    hands: int = DEFAULT_HANDS,
    situations: int = DEFAULT_SITUATIONS,
    bidding_only: bool = False,
    rules: RulesLike = "standard",
    seed: int = 0,
    threads: int | None = None,
    out: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
) -> Study:
    """Test the Columbus book's ploys and claims, or maxims of your own, by controlled experiment.

    docs/columbus.md explains the method.

    Parameters
    ----------
    names, *more
        What to test, as a list or as separate arguments: the names of ploys and claims, the groups ``all``,
        ``ploys``, ``claims`` and ``donate``, or maxims. A maxim is a function, or its ``file.py:name``, that takes a
        `Situation` and returns the actions that it allows, or None where it does not apply.
    agent
        The agent that follows or breaks each ploy, and by default the one in every seat.
    partner, opponents
        The agent or population in its partner's seat, and in the opponents' seats. Their decisions are not studied.
    by
        ``"seat"``, ``"upcard"`` or ``"score"``, to also judge each ploy for each seat, rank of upcard or score.
    hands
        The most hands to deal while searching for situations in which a ploy applies. The samples for the claims grow
        with it.
    situations
        Stop searching for a ploy's situations after finding this many.
    bidding_only
        Whether your maxims are only about the bidding. They are then judged by the chance of winning the match, and the
        search skips the card play.
    rules
        The game, which the book must cover and which must have an equity table. The book's own is ``columbus``.
    seed
        Seeds the deals and the agent.
    threads
        The number of threads; by default one for each core.
    out
        A folder for ``verdicts.md``, ``verdicts.png``, ``result.json``, and with ``by`` also ``breakdown.png``.
    progress
        Called with the fraction of the work that is done.

    Returns
    -------
    Study
        The verdict on each ploy, maxim and claim.

    Raises
    ------
    EuchreError
        If a name is unknown, a number is out of range, the game or an agent is unsuitable, ``by`` is given with
        only claims, a maxim fails or chooses an illegal action, or ``out`` already holds a study.
    """
    asked = [*names, *more] if isinstance(names, Sequence) and not isinstance(names, str) else [names, *more]
    designs, claims, comparisons = _choose(asked, bidding_only)
    hands = whole_number("hands", hands, 100, _MOST_HANDS)
    situations = whole_number("situations", situations, 2, _MOST_SITUATIONS)
    Columbus.over("heuristic", rules)  # called only to raise an error if the book does not cover this game
    require_equity(Rules.of(rules))
    breakdown = None if by is None else Breakdown(by, Rules.of(rules))
    if breakdown and not designs:
        raise EuchreError(f"only ploys and maxims can be broken down by {by}, and none was named")
    player = lineup(load(agent, rules, seed, threads), partner, opponents)
    table = equity_of(player) if designs else None  # first, since it refuses an agent with memory
    folder = None if out is None else claim_folder(out, FILES)

    matches = min(max(hands // _HANDS_PER_MATCH, 30), _MOST_MATCHES)
    dealing = Dealing.as_in_matches_of(player, matches, seed)
    tested = [claim for claim in claims if not claim.unmet_by(player.rules)]
    trials = {
        design: _trial(design, player, tested) for design in [*designs, *(c.in_trial[0] for c in tested if c.in_trial)]
    }
    possible = [trial for trial in trials.values() if not unmet(trial.design.needs, player.rules)]
    stages = Stages(progress, len(trials) + len(claims) / 4 + bool(designs))
    run_trials(possible, dealing, hands, situations, stages.next(len(trials)), breakdown)
    if breakdown:
        comparisons += sum(len(found) > 1 for design in designs for found in trials[design].by_group().values())
    evidence = {claim.name: np.zeros(0) for claim in claims}
    evidence |= {name: values for trial in trials.values() for name, values in trial.probed.items()}
    evidence |= _auction_evidence(tested, player, dealing, hands // _HANDS_PER_AUCTION, stages.next(len(claims) / 4))
    evidence |= {claim.name: claim.in_matches(player, matches) for claim in tested if claim.in_matches}

    ploys = []
    if table:
        table = table_for([trials[design] for design in designs], table, stages.next(1))
        ploys = [PloyVerdict.of(trials[design], table, comparisons, breakdown) for design in designs]
    judged = [
        ClaimVerdict(
            claim,
            len(evidence[claim.name]),
            Finding.of(evidence[claim.name], claim.bounds, comparisons),
            claim.unmet_by(player.rules),
        )
        for claim in claims
    ]
    result = Study(player, seed, hands, situations, comparisons, ploys, judged, by)
    if folder:
        write_study(result, folder)
    return result


def _choose(asked: list[str | Maxim], bidding_only: bool) -> tuple[list[Design], list[Claim], int]:
    """Return the designs and the claims that were asked for, and the number of comparisons to correct for.

    If anything from the book is asked for, all of the book's comparisons are counted. A ploy then gets the same verdict
    when it is tested alone as when it is tested with the rest.
    """
    if not asked:
        raise EuchreError("name a ploy or a claim to study, or all")
    names, maxims = [], []
    for each in asked:
        if callable(each):
            maxims.append(maxim_design(each, printable(getattr(each, "__name__", type(each).__name__)), bidding_only))
        elif isinstance(each, str) and ".py:" in each:
            maxims.append(maxim_design(import_named(each).value, printable(each), bidding_only))
        else:
            name = str(each).strip().lower().replace("-", "_")
            if name not in (known := [*_GROUPS, *_GROUPS["all"]]):
                raise unknown("study", each, known)
            names += _GROUPS.get(name, [name])
    designs = [design for name, design in BOOK.items() if name in names] + maxims
    claims = [claim for name, claim in CLAIMS.items() if name in names]
    return designs, claims, len(_GROUPS["all"]) * bool(names) + len(maxims)


def _trial(design: Design, agent: Agent, claims: list[Claim]) -> PloyTrial:
    probes = {claim.name: claim.in_trial[1] for claim in claims if claim.in_trial and claim.in_trial[0] is design}
    return PloyTrial(design, agent, probes)


def _auction_evidence(
    claims: list[Claim], agent: Agent, dealing: Dealing, hands: int, progress: Progress
) -> dict[str, Array]:
    """Bid ``hands`` hands in self-play, and return the values of each claim that is measured on auctions."""
    probes = {claim.name: claim.in_auctions for claim in claims if claim.in_auctions}
    pieces: dict[str, list[Array]] = {name: [] for name in probes}
    for batch in dealing.batches(agent, hands if probes else 0):
        finish(batch, agent, until=bidding_is_over)
        for name, probe in probes.items():
            pieces[name].append(probe(batch, agent))
        progress((batch.episode_numbers[-1] + 1) / hands)
    return {name: np.concatenate(values).astype(np.float64) for name, values in pieces.items()}

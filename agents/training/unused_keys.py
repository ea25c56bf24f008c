"""Finding the config keys that have no effect on a run. They are refused, since a sweep over one would rank noise."""

from collections.abc import Collection, Iterable, Sequence
from itertools import combinations

from euchre_env.agents.training.config import (
    ALGORITHM_GROUPS,
    ALGORITHMS,
    GROUPS,
    OWN_ALGORITHM,
    TrainConfig,
    flattened,
)
from euchre_env.errors import EuchreError
from euchre_env.layout import OPTION_FLAGS
from euchre_env.rules.definition import Rules


def algorithms_reading(keys: Iterable[str]) -> list[str]:
    """Return the algorithms that read all of these keys."""
    groups = {key.partition(".")[0] for key in keys} & ALGORITHM_GROUPS
    return [algorithm for algorithm, read in GROUPS.items() if groups <= read]


def unused_keys(config: TrainConfig) -> dict[str, str]:
    """Return the keys that have no effect on this run, each with the reason."""
    ppo, frozen, evaluation, unused = config.ppo, config.frozen, config.evaluation, dict[str, str]()
    # It is in no group, so a copy of default.toml asks for it. It therefore counts only if it has been changed.
    sets_warm_up = config.bidding_warm_up != TrainConfig.model_fields["bidding_warm_up"].default
    only_stacks_deals = config.algorithm in ("ppo", "dmc", "nfsp")
    has_entropy = (ppo.entropy and not frozen.player) or (ppo.bidding_entropy and not frozen.bidder)
    for applies, keys, reason in (
        (config.episode != "match", "unroll", "each episode is one hand"),
        (not config.network.code, "unroll", "the network has no memory"),
        (not ppo.pool_share, "ppo.pool_size ppo.pool_every", "ppo.pool_share is 0"),
        (frozen.player, "ppo.entropy", "frozen.player plays the cards"),
        (frozen.bidder, "ppo.bidding_entropy vine.bid_weight", "frozen.bidder bids"),
        (not has_entropy, "ppo.entropy_decisions", "there is no entropy bonus"),
        (config.vine.floor == 1, "vine.reach vine.bid_weight", "with vine.floor=1 every action is rolled out"),
        (sets_warm_up and only_stacks_deals and config.games[0].seats == 2, "bidding_warm_up", "there are two seats"),
        (sets_warm_up and frozen.bidder, "bidding_warm_up", "frozen.bidder bids"),
        (frozen.player, "vine.endgame", "frozen.player plays the cards"),
        (config.dmc.epsilon == 1, "dmc.temperature dmc.temperature_decisions", "with dmc.epsilon=1 play is random"),
        (not evaluation.against, "evaluation.deals evaluation.final_deals", "evaluation.against is empty"),
        (
            not (evaluation.against or evaluation.exploitability),
            "evaluation.every_seconds",
            "evaluation.against is empty",
        ),
        (
            config.network.code and "critic" not in config.groups,
            "network.features",
            "network.code reads the view in its own way",
        ),
    ):
        if applies:
            unused |= dict.fromkeys(keys.split(), reason)
    for key in flattened(config.model_dump()):
        if key.partition(".")[0] in ALGORITHM_GROUPS - config.groups:
            readers = [each for each in algorithms_reading([key]) if each in ALGORITHMS] or [OWN_ALGORITHM]
            unused[key] = f"it belongs to {' and '.join(readers)}, and the algorithm is {config.algorithm}"
    return unused


def refuse_unused(asked: Collection[str], unused: dict[str, str]) -> None:
    """Raise if any of the keys that the user ``asked`` for is among the ``unused``."""
    if problems := [f"{key} would have no effect: {reason}" for key, reason in unused.items() if key in asked]:
        raise EuchreError("; ".join(problems))


def refuse_indistinguishable(games: Sequence[Rules], reads_score: bool) -> None:
    """Refuse a mix of games whose observations are the same, since the network would learn one policy for both."""
    shown = (*OPTION_FLAGS, "target", "deals") if reads_score else OPTION_FLAGS
    for one, other in combinations(dict.fromkeys(games), 2):
        if all(getattr(one, option) == getattr(other, option) for option in shown):
            differences = ", ".join(option for option, value in one if getattr(other, option) != value)
            raise EuchreError(
                f"the network cannot tell {one} from {other}, since it is not shown {differences}: train a run for each"
            )

"""The PettingZoo environments for half of the game: the bidding alone, or the card play alone."""

from typing import Any

from pettingzoo import ParallelEnv
from pettingzoo.utils import turn_based_aec_to_parallel

from euchre_env.agents.envs.hosted_tables import Hosted
from euchre_env.agents.specs import AgentLike
from euchre_env.engine.table import RUNNING
from euchre_env.envs.pettingzoo_env import EuchreEnv
from euchre_env.rules.definition import RulesLike
from euchre_env.state.deal import Deal
from euchre_env.util.types import Array


class _HalfEnv(EuchreEnv):
    """A `EuchreEnv` in which a fixed agent makes either the bids or the card plays of every seat."""

    def __init__(self, rules: RulesLike, bidder: AgentLike | None, player: AgentLike | None, **options: Any) -> None:
        super().__init__(rules, **options)
        self._hosted = Hosted(self.batch, [None] * self.rules.seats, bidder, player)

    def observe(self, agent: str) -> dict[str, Array]:
        seen = super().observe(agent)
        # An episode can end before the caller has any move. It must still step once, so its mask allows `pass`.
        if self._hosted.status[0] != RUNNING and not self._over and agent == self.agent_selection:
            seen["action_mask"] = self._hosted.observe(self._seats[agent])[1][0]
        return seen

    def _deal(self, deals: list[Deal] | None, seed: int | None) -> None:
        self._hosted.reset(deals, seed)

    def _move(self, action: int) -> tuple[int, int]:
        self._hosted.step([action])
        self._payout[:] = self._hosted.payouts[0]
        return int(self._hosted.status[0]), int(self.batch.tables["player"][0])


class BiddingEnv(_HalfEnv):
    """A PettingZoo AEC environment for the bidding, going alone and discarding. A fixed agent plays the cards.

    Parameters
    ----------
    rules
        The game: a `Rules`, or a preset with any options.
    player
        The agent that plays every seat's cards, or ``"solver"`` for perfect play with all hands visible.
    **options
        ``episode``, ``render_mode`` and ``illegal``, as for `euchre_env.env`.

    Raises
    ------
    EuchreError
        If an option is invalid, or the agent cannot be loaded for this game.
    """

    metadata = EuchreEnv.metadata | {"name": "euchre_bidding_v0"}

    def __init__(self, rules: RulesLike = "standard", *, player: AgentLike = "heuristic", **options: Any) -> None:
        super().__init__(rules, None, player, **options)


class PlayEnv(_HalfEnv):
    """A PettingZoo AEC environment for the card play. A fixed agent makes every decision before it.

    Parameters
    ----------
    rules
        The game: a `Rules`, or a preset with any options.
    bidder
        The agent that bids and discards for every seat.
    **options
        ``episode``, ``render_mode`` and ``illegal``, as for `euchre_env.env`.

    Raises
    ------
    EuchreError
        If an option is invalid, or the agent cannot be loaded for this game.
    """

    metadata = EuchreEnv.metadata | {"name": "euchre_play_v0"}

    def __init__(self, rules: RulesLike = "standard", *, bidder: AgentLike = "heuristic", **options: Any) -> None:
        super().__init__(rules, bidder, None, **options)


def parallel_bidding_env(**options: Any) -> ParallelEnv:
    """Return a `BiddingEnv` wrapped in PettingZoo's parallel API."""
    return turn_based_aec_to_parallel(BiddingEnv(**options))


def parallel_play_env(**options: Any) -> ParallelEnv:
    """Return a `PlayEnv` wrapped in PettingZoo's parallel API."""
    return turn_based_aec_to_parallel(PlayEnv(**options))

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
    def __init__(self, rules: RulesLike, bidder: AgentLike | None, player: AgentLike | None, **options: Any) -> None:
        super().__init__(rules, **options)
        self._hosted = Hosted(self.batch, [None] * self.rules.seats, bidder, player)

    def observe(self, agent: str) -> dict[str, Array]:
        seen = super().observe(agent)
        if self._hosted.status[0] != RUNNING and not self._over and agent == self.agent_selection:
            seen["action_mask"] = self._hosted.observe(self._seats[agent])[1][0]  # it ended before anyone's turn
        return seen

    def _deal(self, deals: list[Deal] | None, seed: int | None) -> None:
        self._hosted.reset(deals, seed)

    def _move(self, action: int) -> tuple[int, int]:
        self._hosted.step([action])
        self._payout[:] = self._hosted.payouts[0]
        return int(self._hosted.status[0]), int(self.batch.tables["player"][0])


class BiddingEnv(_HalfEnv):
    """Every decision but the playing of a card. ``player``, an agent or ``"solver"``, plays for all the seats."""

    metadata = EuchreEnv.metadata | {"name": "euchre_bidding_v0"}

    def __init__(self, rules: RulesLike = "standard", *, player: AgentLike = "heuristic", **options: Any) -> None:
        super().__init__(rules, None, player, **options)


class PlayEnv(_HalfEnv):
    """The card play, after ``bidder`` has bid and discarded for all the seats."""

    metadata = EuchreEnv.metadata | {"name": "euchre_play_v0"}

    def __init__(self, rules: RulesLike = "standard", *, bidder: AgentLike = "heuristic", **options: Any) -> None:
        super().__init__(rules, bidder, None, **options)


def parallel_bidding_env(**options: Any) -> ParallelEnv:
    return turn_based_aec_to_parallel(BiddingEnv(**options))


def parallel_play_env(**options: Any) -> ParallelEnv:
    return turn_based_aec_to_parallel(PlayEnv(**options))

"""Euchre for reinforcement learning. The public names are listed in ``__init__.pyi`` and load on first use."""

import gymnasium
import lazy_loader
import pettingzoo

from euchre_env import forking  # noqa: F401

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

# Entry points are text, so that nothing is imported until it is made.
_ENVS = "euchre_env.agents.envs"
for _name, _aec, _parallel, _options in (
    ("euchre", "euchre_env.aec:env", "euchre_env.aec:parallel_env", {}),
    ("bidding", f"{_ENVS}.phases:BiddingEnv", f"{_ENVS}.phases:parallel_bidding_env", {"player": "heuristic"}),
    ("play", f"{_ENVS}.phases:PlayEnv", f"{_ENVS}.phases:parallel_play_env", {"bidder": "heuristic"}),
):
    _id = f"euchre_env/{_name}-v0"
    pettingzoo.register("aec", _id, entry_point=_aec)
    pettingzoo.register("parallel", _id, entry_point=_parallel)
    gymnasium.register(
        _id, f"{_ENVS}.one_seat:OneSeatEnv", vector_entry_point=f"{_ENVS}.one_seat:OneSeatVectorEnv", kwargs=_options
    )

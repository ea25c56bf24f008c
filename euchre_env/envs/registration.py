"""Registering the environments' ids, such as ``euchre_env/euchre-v0``, with Gymnasium and PettingZoo."""

import gymnasium
import pettingzoo

# Entry points are strings, so an environment's module is imported only when that environment is created.
_ENVS = "euchre_env.agents.envs"
# For the whole game, the bidding alone and the card play alone: the name in the id, PettingZoo's AEC (turn-based) and
# parallel entry points, and the arguments for the Gymnasium environment.
_FORMS: tuple[tuple[str, str, str, dict[str, str]], ...] = (
    ("euchre", "euchre_env.envs.pettingzoo_env:env", "euchre_env.envs.pettingzoo_env:parallel_env", {}),
    ("bidding", f"{_ENVS}.half_games:BiddingEnv", f"{_ENVS}.half_games:parallel_bidding_env", {"player": "heuristic"}),
    ("play", f"{_ENVS}.half_games:PlayEnv", f"{_ENVS}.half_games:parallel_play_env", {"bidder": "heuristic"}),
)


def register_environments() -> None:
    """Register each form of the game with both libraries. Importing `euchre_env` calls this."""
    single, vector = f"{_ENVS}.one_seat:OneSeatEnv", f"{_ENVS}.one_seat_vector:OneSeatVectorEnv"
    for name, aec, parallel, options in _FORMS:
        env_id = f"euchre_env/{name}-v0"
        pettingzoo.register("aec", env_id, entry_point=aec)
        pettingzoo.register("parallel", env_id, entry_point=parallel)
        gymnasium.register(env_id, single, vector_entry_point=vector, kwargs=options)

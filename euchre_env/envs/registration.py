"""Our environments' ids in Gymnasium's and PettingZoo's registries."""

import gymnasium
import pettingzoo

# Entry points are text, so that nothing is imported until it is made.
_ENVS = "euchre_env.agents.envs"
_FORMS: tuple[tuple[str, str, str, dict[str, str]], ...] = (
    ("euchre", "euchre_env.envs.pettingzoo_env:env", "euchre_env.envs.pettingzoo_env:parallel_env", {}),
    ("bidding", f"{_ENVS}.half_games:BiddingEnv", f"{_ENVS}.half_games:parallel_bidding_env", {"player": "heuristic"}),
    ("play", f"{_ENVS}.half_games:PlayEnv", f"{_ENVS}.half_games:parallel_play_env", {"bidder": "heuristic"}),
)


def register_environments() -> None:
    """Register each form of the game with both libraries. Importing `euchre_env` calls this."""
    one_seat = f"{_ENVS}.one_seat:OneSeat"
    for name, aec, parallel, options in _FORMS:
        env_id = f"euchre_env/{name}-v0"
        pettingzoo.register("aec", env_id, entry_point=aec)
        pettingzoo.register("parallel", env_id, entry_point=parallel)
        gymnasium.register(env_id, f"{one_seat}Env", vector_entry_point=f"{one_seat}VectorEnv", kwargs=options)

"""The names of the built-in agents."""

import re

# Each name's class, as "module:Class" under euchre_env.agents. `specs.load` imports the module on first use, so a
# command does not wait for PyTorch or the solver unless its agents need them.
BUILT_INS = {
    "random": "baselines:Random",
    "passer": "baselines:Passer",
    "heuristic": "rulebased.heuristic.agent:Heuristic",
    "heuristic-v1": "rulebased.heuristic.agent:Heuristic",
    "casual": "rulebased.casual.agent:Casual",
    "columbus": "rulebased.columbus:Columbus",
    "pimc": "search_agents.pimc:Pimc",
    "ismcts": "search_agents.ismcts:Ismcts",
    "oracle": "search_agents.oracle:Oracle",
    "champion": "nn.champion:Champion",
    "champion-v1": "nn.champion:FirstChampion",
    "champion-v2": "nn.champion:SecondChampion",
    "search": "search_agents.rollout_search:RolloutSearch",
}
CHAMPION = "champion-v2"  # the version that the bare name "champion" means


def pinned(spec: str, champion: str = CHAMPION) -> str:
    """Return ``spec`` with the bare name ``champion`` replaced by a version, which means the same in later releases."""
    return re.sub(r"(^|[+|*])\s*champion\s*(?=$|[:+|])", rf"\1{champion}", spec, flags=re.IGNORECASE)

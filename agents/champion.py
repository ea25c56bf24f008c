"""`champion`: the weights that ship with the package. docs/champion.md is their model card."""

from pathlib import Path
from typing import Any

from euchre_env.agents.neural import NetworkAgent
from euchre_env.agents.weights import Weights
from euchre_env.rules import Rules

CHAMPION_WEIGHTS = Path(__file__).with_name("champion-v1.safetensors")


class Champion(NetworkAgent):
    def __init__(self, name: str, rules: Rules, seed: int, threads: int, options: Any = None) -> None:
        super().__init__(Weights.load(CHAMPION_WEIGHTS), name, rules, seed, threads, options)

"""`champion`: the weights that ship with the package. docs/champion.md is their model card."""

from pathlib import Path
from typing import Any

from euchre_env.agents.built_ins import CHAMPION
from euchre_env.agents.nn.agent import NetworkAgent
from euchre_env.agents.nn.weights import Weights
from euchre_env.rules.definition import Rules

CHAMPIONS = {
    name: Path(__file__).with_name("champions") / f"{name}.safetensors" for name in ("champion-v1", "champion-v2")
}
CHAMPIONS["champion"] = CHAMPIONS[CHAMPION]


class Champion(NetworkAgent):
    """The current champion."""

    file = CHAMPIONS["champion"]

    def __init__(self, name: str, rules: Rules, seed: int, threads: int, options: Any = None) -> None:
        super().__init__(Weights.load(self.file), name, rules, seed, threads, options)


class FirstChampion(Champion):
    """``champion-v1``."""

    file = CHAMPIONS["champion-v1"]


class SecondChampion(Champion):
    """``champion-v2``."""

    file = CHAMPIONS["champion-v2"]

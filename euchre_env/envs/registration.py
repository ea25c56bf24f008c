"""Our environments' ids in Gymnasium's and PettingZoo's registries.

Importing those takes a quarter of a second, so each is told of the ids only once the program has imported it.
"""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# Entry points are text, so that nothing is imported until it is made.
_ENVS = "euchre_env.agents.envs"
_FORMS: tuple[tuple[str, str, str, dict[str, str]], ...] = (
    ("euchre", "euchre_env.envs.pettingzoo_env:env", "euchre_env.envs.pettingzoo_env:parallel_env", {}),
    ("bidding", f"{_ENVS}.half_games:BiddingEnv", f"{_ENVS}.half_games:parallel_bidding_env", {"player": "heuristic"}),
    ("play", f"{_ENVS}.half_games:PlayEnv", f"{_ENVS}.half_games:parallel_play_env", {"bidder": "heuristic"}),
)
_LIBRARIES = ("gymnasium", "pettingzoo")


def _register(library: ModuleType) -> None:
    for name, aec, parallel, options in _FORMS:
        env_id = f"euchre_env/{name}-v0"
        if library.__name__ == "pettingzoo":
            library.register("aec", env_id, entry_point=aec)
            library.register("parallel", env_id, entry_point=parallel)
        else:
            one_seat = f"{_ENVS}.one_seat:OneSeat"
            library.register(env_id, f"{one_seat}Env", vector_entry_point=f"{one_seat}VectorEnv", kwargs=options)


class _Watcher:
    """A finder that leaves the finding to the others, and adds `_register` to the loading of a library."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in _LIBRARIES:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in later)), None)
        if spec is not None:
            loader: Any = spec.loader
            load = loader.exec_module

            def load_and_register(module: ModuleType) -> None:
                load(module)
                if module.__name__ == name:  # a loader may serve other modules too
                    _register(module)

            loader.exec_module = load_and_register
        return spec


def register_environments() -> None:
    sys.meta_path.insert(0, _Watcher())
    for name in _LIBRARIES:
        if sys.modules.get(name):
            _register(import_module(name))

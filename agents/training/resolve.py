"""Reading training configs, and merging a stored config, a config file and overrides into one `TrainConfig`."""

import os
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from euchre_env.agents.built_ins import pinned
from euchre_env.agents.migrations import (
    ADDED_KEYS,
    clamp_to_limits,
    has_every_algorithms_keys,
    upgrade_config,
    was_once_default,
)
from euchre_env.agents.populations import Mix
from euchre_env.agents.toml_files import read_toml
from euchre_env.agents.training.config import (
    ALGORITHM_GROUPS,
    BUDGETS,
    DEFAULT_MINUTES,
    OWN_ALGORITHM,
    TrainConfig,
    flattened,
)
from euchre_env.agents.training.unused_keys import (
    algorithms_reading,
    refuse_indistinguishable,
    refuse_unused,
    unused_keys,
)
from euchre_env.agents.user_code.trust import names_code
from euchre_env.errors import EuchreError, unknown

ConfigLike = TrainConfig | Mapping[str, Any] | str | os.PathLike[str] | None


def read_config(source: ConfigLike) -> dict[str, Any]:
    """Return the keys that a config sets. ``source`` may be a TOML file, or the name of one in ``configs``."""
    if isinstance(source, TrainConfig):
        return source.model_dump(exclude_unset=True)
    if source is None or isinstance(source, Mapping):
        return dict(source or {})
    return read_toml(source, "config")


def resolve(*layers: Mapping[str, Any], stored: Sequence[Mapping[str, Any]] = ()) -> TrainConfig:
    """Merge layers of config keys, each overriding the ones before it, and validate the result.

    Parameters
    ----------
    *layers
        What the user gives now. A key may be nested or dotted, as in ``ppo.clip``. One that would have no effect is
        refused.
    stored
        Layers from an existing run or sweep, which the others override. Their keys with no effect are dropped.
    """
    fields, implied = upgrade_config(_merged(layers, stored))
    for key, spec in fields.items():
        if key.startswith("frozen.") and isinstance(spec, list | tuple | Mix):
            fields[key] = (spec if isinstance(spec, Mix) else Mix(spec, None)).as_spec()
        if key.partition(".")[0] in ("init", "frozen") and isinstance(fields[key], str):
            fields[key] = pinned(fields[key], implied.champion)
    asked = asked_keys(*layers)
    if "algorithm" not in fields:
        fields["algorithm"] = _algorithm_for(asked, list(fields), (_defaults() | implied.defaults)["algorithm"])
    fields = implied.defaults | fields

    config = _validated(fields)
    refuse_unused(asked, unused := unused_keys(config))
    if "rules" in asked and not (config.network.code or any("rules" in each for each in stored)):
        refuse_indistinguishable(config.games, reads_score="score" in config.architecture.features)
    # Dropping the unused keys that remain gives equal runs equal configs.
    return _validated({key: value for key, value in fields.items() if key not in unused})


def asked_keys(*layers: Mapping[str, Any]) -> set[str]:
    """Return the keys that the user chose.

    Where a layer lists every key of a group, as a copy of ``default.toml`` does, only the changed values count.
    """
    asked = set()
    for layer in (flattened(each) for each in layers if not _is_stored_with_unused_keys(each)):
        for key, value in layer.items():
            group = [other for other in _defaults() if other.partition(".")[0] == key.partition(".")[0]]
            expected = [other for other in group if _defaults()[other] is not None and other not in ADDED_KEYS]
            lists_group = "." in key and group and all(other in layer for other in expected)
            if value is not None and not (lists_group and _is_default(key, value)):
                asked.add(key)
    return asked


def is_stored(layer: Mapping[str, Any]) -> bool:
    """Return whether a run wrote this config: it then has a ``frozen`` table and every key that all algorithms read."""
    missing = {key for key, value in _defaults().items() if value is not None} - flattened(layer).keys()
    missing -= ADDED_KEYS
    return "frozen" in layer and all(key.partition(".")[0] in ALGORITHM_GROUPS for key in missing)


def _merged(layers: Sequence[Mapping[str, Any]], stored: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Return the last value that any layer gives each dotted key."""
    flat = [clamp_to_limits(flattened(each), TrainConfig) for each in stored]
    for each in layers:
        keys = flattened(each)
        flat.append(clamp_to_limits(keys, TrainConfig) if _is_stored_with_unused_keys(each) else keys)
    fields: dict[str, Any] = {}
    for layer in flat:
        if any(layer.get(budget) is not None for budget in BUDGETS):  # a budget in either unit replaces both
            fields |= dict.fromkeys(BUDGETS)
        fields |= {key: value for key, value in layer.items() if value is not None}
    if all(fields.get(budget) is None for budget in BUDGETS):
        fields["minutes"] = DEFAULT_MINUTES
    return fields


def _is_stored_with_unused_keys(layer: Mapping[str, Any]) -> bool:
    return is_stored(layer) and has_every_algorithms_keys(layer)


def _is_default(key: str, value: Any) -> bool:
    value = tuple(value) if isinstance(value, list) else value
    return value == _defaults().get(key) or was_once_default(key, value)


def _algorithm_for(asked: set[str], given: list[str], default: str) -> str:
    """Choose the algorithm that reads the given keys, for a config that names none."""
    fitting = algorithms_reading(given) or algorithms_reading(asked)
    if not fitting:
        keys = sorted(key for key in asked if key.partition(".")[0] in ALGORITHM_GROUPS)
        _validated({key: _defaults().get(key) for key in keys})  # report a misspelt key first: it is the likelier cause
        raise EuchreError(f"no one algorithm reads all of {', '.join(keys)}")
    if fitting == [OWN_ALGORITHM]:
        raise EuchreError(f"the keys under options belong to {OWN_ALGORITHM}: name it with --algorithm file.py:Name")
    return default if default in fitting else fitting[0]


@cache
def _defaults() -> dict[str, Any]:
    return flattened(TrainConfig().model_dump())


def _validated(fields: Mapping[str, Any]) -> TrainConfig:
    known = TrainConfig.option_names()
    nested: dict[str, Any] = {}
    for key, value in fields.items():
        if key.startswith("options."):
            nested.setdefault("options", {})[key.removeprefix("options.")] = value
            continue
        if key not in known:
            error = unknown("config key", key, known)
            if names_code(str(fields.get("algorithm"))):
                raise EuchreError(f"{error} (an option of your own is written options.{key.rpartition('.')[2]})")
            raise error
        group, _, name = key.rpartition(".")
        if any(other.startswith(f"{key}.") for other in known):
            raise EuchreError(f"{key} is a group of keys, such as {known[known.index(key) + 1]}, not {value!r}")
        (nested.setdefault(group, {}) if group else nested)[name] = value
    return TrainConfig(**nested)

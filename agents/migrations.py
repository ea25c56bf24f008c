"""Upgrading the configs, weights and checkpoints that earlier releases stored, as they are loaded.

Everything that differs between the current formats and the earlier ones is in this module. A sweep's format applies to
its trials' configs, so it is upgraded through them.
"""

import json
import math
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from euchre_env.agents.built_ins import BUILT_INS, CHAMPION, pinned
from euchre_env.agents.composed import ROLES, Role
from euchre_env.agents.run_status import CONFIG_NAME, RECORD_NAME, WEIGHTS_NAME
from euchre_env.agents.toml_files import read_toml, shipped
from euchre_env.errors import EuchreError
from euchre_env.util.options import Settings


class ImpliedValues(NamedTuple):
    """The values that a config's format implies, where the config itself does not state them."""

    defaults: dict[str, Any]  # by dotted key, where they differ from the current defaults
    champion: str  # the version that the bare name "champion" means


_CONFIG_FORMAT_1 = ImpliedValues(
    defaults={
        "algorithm": "ppo",
        "tables": 1024,
        "network.hidden": (256, 256, 256),
        "network.features": ("cards", "table"),
        "optimizer.matrix_rate": 0.02,
    },
    champion="champion-v1",
)


# The keys that release 0.2 left out of its stored configs and its ``default.toml``. They take their defaults.
ADDED_KEYS = frozenset({"bidding_warm_up", "vine.bid_weight", "vine.endgame", "vine.int8"})


def upgrade_config(fields: dict[str, Any]) -> tuple[dict[str, Any], ImpliedValues]:
    """Return a training config's keys in the current format, and the values that its own format implies."""
    if fields.get("format") == 1:
        return fields | {"format": 2}, _CONFIG_FORMAT_1
    return fields, ImpliedValues({}, CHAMPION)


def was_once_default(key: str, value: Any) -> bool:
    """Return whether an earlier release's ``default.toml`` gave the key this value."""
    return key in _CONFIG_FORMAT_1.defaults and bool(value == _CONFIG_FORMAT_1.defaults[key])


def has_every_algorithms_keys(stored: Mapping[str, Any]) -> bool:
    """Return whether a run's config is from release 0.1 or 0.2, which stored even the keys that the run ignored."""
    return stored.keys() >= {"ppo", "critic", "dmc", "nfsp"}


def clamp_to_limits(stored: dict[str, Any], schema: type[Settings]) -> dict[str, Any]:
    """Clamp the floats among a stored config's dotted keys to the limits that ``schema`` declares.

    Releases up to 0.2 accepted any positive number, such as 1e300 for "never". The nearest limit has the same effect.
    """
    clamped, known = dict(stored), schema.option_names()
    for key, value in stored.items():
        if key in known and isinstance(value, float) and 0 < value < math.inf:
            group, _, name = key.rpartition(".")
            model = type(schema.model_fields[group].default) if group else schema
            for limit in model.model_fields[name].metadata:
                clamped[key] = min(max(clamped[key], getattr(limit, "ge", 0)), getattr(limit, "le", math.inf))
    return clamped


def upgrade_checkpoint(header: dict[str, Any], tensors: dict[str, Any]) -> dict[str, Any]:
    """Return a checkpoint's tensors with the rate of thrown-in hands, which format 1 stored only for `vine`."""
    if header["format"] > 1:
        return tensors
    dealers = {
        name: tensor for name, tensor in tensors.items() if name.startswith("tables.") and name.endswith(".dealer")
    }
    return {name.replace("dealer", "thrown_in"): each.new_zeros(()).float() for name, each in dealers.items()} | tensors


def upgrade_weights_header(header: dict[str, Any], file: Path) -> dict[str, Any]:
    """Return the header of a weights file with the fields that formats 1 and 2 lack."""
    if header["format"] < 2:
        header = header | {"temperature": 1}
    if header["format"] < 3 and file.name == WEIGHTS_NAME and file.with_name(CONFIG_NAME).is_file():
        header = header | _from_run_folder(file.parent, header)
    return header


def _from_run_folder(folder: Path, header: dict[str, Any]) -> dict[str, Any]:
    """Read from the run's config any frozen bidder or card player, and the final temperature of `dmc`."""
    config, fields = read_toml(folder / CONFIG_NAME, "config"), dict[str, Any]()
    try:
        if config.get("algorithm") == "dmc":
            start, decisions = config["dmc"]["temperature"], config["dmc"]["temperature_decisions"]
            fields["temperature"] = start * (1 + header["decisions"] / decisions) ** -0.5
        for role in ROLES:
            if spec := config.get("frozen", {}).get(role):
                spec = pinned(spec, _CONFIG_FORMAT_1.champion) if config.get("format") == 1 else spec
                fields["frozen"] = {"role": role, "part": {"name": spec, "spec": spec} | _recorded(folder, role, spec)}
    except (AttributeError, LookupError, TypeError, ArithmeticError) as error:
        raise EuchreError(f"{folder / CONFIG_NAME} does not say how the run was trained ({error!r})") from None
    return fields


def _recorded(folder: Path, role: Role, spec: str) -> dict[str, Any]:
    """Recover from ``run.json`` a frozen network's hash, and the full path of a frozen agent's file.

    The config has that path relative to the folder that training was started in.
    """
    known: dict[str, Any] = {}
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        record = json.loads((folder / RECORD_NAME).read_bytes())
        results = list(record["strength"].values())
        frozen = results[0]["a"]["seats"][0][role] if results else {}
        if "decisions" in frozen:
            known["sha256"] = frozen["sha256"]
        given, whole = Path(record["folder"]).parts, folder.resolve().parts
        if whole[-len(given) :] == given and not _is_built_in(spec):
            path = Path(*whole[: -len(given)], spec)
            if os.path.exists(str(path).rpartition(":")[0]) or os.path.exists(path):  # noqa: PTH110 (long names raise)
                known["spec"] = str(path)
    return known


def _is_built_in(spec: str) -> bool:
    """Return whether the spec named a built-in agent in the older formats, when ``casual`` could only be a path."""
    return spec.partition(":")[0].strip().lower() in {*BUILT_INS, *shipped("bidding")} - {"casual"}

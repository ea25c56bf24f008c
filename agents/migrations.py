"""What weights of formats 1 and 2 leave out, read from the run's folder around them."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from euchre_env.agents.composed import ROLES, Role
from euchre_env.agents.specs import BUILT_INS, pinned
from euchre_env.agents.toml_files import read_toml, shipped
from euchre_env.agents.training.status import CONFIG_NAME, RECORD_NAME
from euchre_env.errors import EuchreError


def from_run_folder(folder: Path, header: dict[str, Any]) -> dict[str, Any]:
    """The fields of a format 3 header: any frozen bidder or card player, and the temperature that `dmc` played by."""
    config, fields = read_toml(folder / CONFIG_NAME, "config"), dict[str, Any]()
    try:
        if config.get("algorithm") == "dmc":
            start, decisions = config["dmc"]["temperature"], config["dmc"]["temperature_decisions"]
            fields["temperature"] = start * (1 + header["decisions"] / decisions) ** -0.5
        for role in ROLES:
            if spec := config.get("frozen", {}).get(role):
                spec = pinned(spec, "champion-v1") if config.get("format") == 1 else spec
                fields["frozen"] = {"role": role, "part": {"name": spec, "spec": spec} | _recorded(folder, role, spec)}
    except (AttributeError, LookupError, TypeError, ArithmeticError) as error:
        raise EuchreError(f"{folder / CONFIG_NAME} does not say how the run was trained ({error!r})") from None
    return fields


def _recorded(folder: Path, role: Role, spec: str) -> dict[str, Any]:
    """Where a frozen file lies, since its path was relative to the working folder, and a frozen network's hash."""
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
    return spec.partition(":")[0].strip().lower() in (*BUILT_INS, *shipped("bidding"))

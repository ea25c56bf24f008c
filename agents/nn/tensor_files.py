"""Tensor files: safetensors with a JSON header. They are written atomically, and loading one never runs code."""

import json
import os
import sys
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from euchre_env.errors import EuchreError
from euchre_env.util.files import write_atomically

_HEADER = "euchre-env"


def write_tensors(path: Path, kind: str, version: int, header: dict[str, Any], tensors: dict[str, Tensor]) -> None:
    """Write the tensors, with a header that also records the file's ``kind`` and format ``version``."""
    metadata = {_HEADER: json.dumps({"kind": kind, "format": version, **header})}
    write_atomically(path, tensor_bytes(tensors, metadata))


def tensor_bytes(tensors: dict[str, Tensor], metadata: dict[str, str] | None = None) -> bytes:
    """Return the tensors, from any device, in the safetensors format."""
    # Copied, since safetensors refuses tensors that share memory, as tied weights do.
    return save({name: each.detach().to("cpu", copy=True).contiguous() for name, each in tensors.items()}, metadata)


def read_tensors(path: Path, kind: str, version: int) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """Return the header and the tensors of a file, which must be of this ``kind`` and a format up to ``version``."""
    sys.audit("open", path, "r", os.O_RDONLY)  # tell `LoadedFiles`, since safetensors raises no audit event
    try:
        with safe_open(path, framework="pt") as file:
            header = json.loads((file.metadata() or {}).get(_HEADER, "{}"))
            if not isinstance(header, dict) or header.get("kind") != kind:
                raise EuchreError(f"{path} is a safetensors file, but not a euchre-env {kind} file")
            if header.get("format") not in range(1, version + 1):
                raise EuchreError(f"{path} has {kind} format {header.get('format')}: it needs a newer euchre-env")
            # Copied, since the tensors are memory-mapped, and training may replace the file.
            return header, {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, OSError, json.JSONDecodeError, RecursionError) as error:
        raise EuchreError(f"{path} is not a whole {kind} file in safetensors format: {error}") from None

"""Files that are never half written and never run code: tensors as safetensors, with a JSON header."""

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
    metadata = {_HEADER: json.dumps({"kind": kind, "format": version, **header})}
    # Copied, since safetensors refuses tensors that share memory, as tied weights do.
    on_cpu = {name: tensor.detach().to("cpu", copy=True).contiguous() for name, tensor in tensors.items()}
    write_atomically(path, save(on_cpu, metadata))


def read_tensors(path: Path, kind: str, version: int) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """The header and the tensors of a file of this ``kind``, in a format up to ``version``."""
    sys.audit("open", path, "r", os.O_RDONLY)  # for `LoadedFiles`: safetensors opens it unseen by Python
    try:
        with safe_open(path, framework="pt") as file:
            header = json.loads((file.metadata() or {}).get(_HEADER, "{}"))
            if not isinstance(header, dict) or header.get("kind") != kind:
                raise EuchreError(f"{path} is a safetensors file, but not a euchre-env {kind} file")
            if header.get("format") not in range(1, version + 1):
                raise EuchreError(f"{path} has {kind} format {header.get('format')}: it needs a newer euchre-env")
            # Copied, since the tensors map the file, which training goes on to replace.
            return header, {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, OSError, json.JSONDecodeError, RecursionError) as error:
        raise EuchreError(f"{path} is not a whole {kind} file in safetensors format: {error}") from None

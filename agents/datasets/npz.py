"""Writing ``.npz`` files whose arrays are too large to hold in memory."""

import gzip
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from euchre_env.util.files import new_file, writing
from euchre_env.util.types import Array


def write_npz(
    path: Path, pieces: Iterable[Mapping[str, Array]], extras: Callable[[int], Mapping[str, Any]], overwrite: bool
) -> int:
    """Write arrays that arrive in pieces to one ``.npz`` file, and return their number of rows.

    Each piece maps the arrays' names to their next rows. ``extras`` is called with the total number of rows, and
    returns further entries, which are written first.

    The format needs each array in one piece, with its length at the start. So the pieces are first spooled to anonymous
    temporary files, which disappear when the process ends. Those are in the same folder as ``path``, since the system's
    temporary folder may be held in memory.
    """
    with writing(path), ExitStack() as stack:
        spools, templates, rows = {}, {}, 0
        for piece in pieces:
            for name, array in piece.items():
                if name not in spools:
                    spools[name] = stack.enter_context(tempfile.TemporaryFile(dir=path.parent))
                    templates[name] = array[:0].copy()  # no rows: it keeps only the dtype and the row shape
                spools[name].write(gzip.compress(array.tobytes(), compresslevel=1))
            rows += len(array)

        with new_file(path, overwrite) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, value in extras(rows).items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                    np.save(entry, value, allow_pickle=False)
            for name, spool in spools.items():
                header = np.lib.format.header_data_from_array_1_0(templates[name])
                spool.seek(0)
                with archive.open(f"{name}.npy", "w", force_zip64=True) as entry, gzip.open(spool) as content:
                    np.lib.format.write_array_header_1_0(entry, header | {"shape": (rows, *templates[name].shape[1:])})
                    shutil.copyfileobj(content, entry)
    return rows

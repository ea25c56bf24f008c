"""Writing a Minari dataset with the `minari` library. Each episode is one seat's, as `OneSeatEnv` would give it."""

import json
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from euchre_env.agents.datasets.decisions import Arrays
from euchre_env.envs.batch import BatchEnv, Episode
from euchre_env.envs.spaces import masked_space
from euchre_env.errors import EuchreError
from euchre_env.layout import layout_of
from euchre_env.rules.definition import Rules
from euchre_env.util.files import draft_of, require_all_free, user_path, write_together, writing

_DATA = "data"  # the subfolder that Minari reads
_EPISODES, _METADATA = _FILES = ("main_data.hdf5", "metadata.json")  # the metadata is last: it makes a dataset load
_HEADER_KEY = "euchre_env"  # where the metadata keeps the export's header
_ID = re.compile(r"([-\w][-\w/]*[-\w]/)?[-\w]+-v[0-9]+")  # [NAMESPACE/]NAME-vVERSION
_BLOCK_BYTES = 2**20
_EPISODES_AT_ONCE = 64
_EPISODE_OVERHEAD = 2**16  # over twice the bytes that HDF5 adds to an episode's arrays

# A finished batch, with the two results of `play_batch`.
Played = tuple[BatchEnv, Arrays, Arrays]


def require_minari(folder: Path) -> None:
    """Raise unless the library is installed and ``folder`` can name a dataset."""
    if not (find_spec("minari") and find_spec("h5py")):
        raise EuchreError('writing a Minari dataset needs that library: pip install "minari[hdf5]"')
    if not _ID.fullmatch(dataset_id(folder)):
        raise EuchreError(
            f"{folder} cannot name a Minari dataset: use letters, digits, - and _, "
            "and end with a version, as in play-v0"
        )
    for path in (folder, folder / _DATA):
        if path.is_file():
            raise EuchreError(f"{path} is a file: name a folder for the dataset")


def dataset_id(folder: Path) -> str:
    """Return the id of a dataset: its path within Minari's own folder of datasets, or else its folder's name."""
    root = user_path(os.environ.get("MINARI_DATASETS_PATH", "~/.minari/datasets")).resolve()
    folder = folder.resolve()
    return folder.relative_to(root).as_posix() if root in folder.parents else folder.name


def saved_minari_header(folder: Path) -> dict[str, Any]:
    """Return the header of the export in a dataset's folder, or an empty dict if it holds none."""
    try:
        return dict(json.loads((folder / _DATA / _METADATA).read_bytes())[_HEADER_KEY])
    except (OSError, KeyError, TypeError, ValueError):
        return {}


def write_minari(
    folder: Path,
    batches: Iterable[Played],
    rules: Rules,
    episode: Episode,
    header: Callable[[int], dict[str, Any]],
    overwrite: bool,
    is_rerun: bool,
) -> int:
    """Write a dataset a batch at a time, and return the number of decisions, which ``header`` is called with.

    With ``is_rerun``, existing files are accepted if they turn out to hold the same bytes.
    """
    from minari.data_collector import EpisodeBuffer
    from minari.dataset.minari_storage import MinariStorage

    data, layout = folder / _DATA, layout_of(rules)
    draft = draft_of(data.absolute())  # Minari cannot write to a relative path
    if data.is_dir():
        require_all_free([data / name for name in _FILES], overwrite or is_rerun)
    # The other seats' agents are left out, so that recovering the environment never runs a file that the dataset names.
    options = {"rules": str(rules), "episode": episode, "skip_forced": header(0)["skip_forced"]}
    env_spec = replace(gymnasium.spec("euchre_env/euchre-v0"), kwargs=options | {"mask_in_observation": True})
    spaces: Any = masked_space(layout), gymnasium.spaces.Discrete(len(layout.action_names))
    try:
        with writing(folder):
            shutil.rmtree(draft, ignore_errors=True)  # that of a run that was killed
            draft.mkdir(parents=True)
            storage, count = MinariStorage.new(draft, *spaces, env_spec, "hdf5"), 0
            for batch, decisions, by_seat in batches:
                trajectories = _trajectories(batch, decisions, by_seat)
                while some := list(islice(trajectories, _EPISODES_AT_ONCE)):
                    _require_room(draft / _EPISODES, some)
                    storage.update_episodes(EpisodeBuffer(**each) for each in some)
                count += len(decisions["action"])
            storage.update_metadata(_metadata(folder, header(count)))
            data.mkdir(exist_ok=True)  # only now, since Minari takes any folder that has one for a dataset
        write_together({data / name: _blocks(draft / name) for name in _FILES}, overwrite)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return count


def _trajectories(batch: BatchEnv, decisions: Arrays, by_seat: Arrays) -> Iterator[dict[str, Any]]:
    """Yield the fields of a Minari episode for each seat of each finished table, by table and then by seat."""
    seats, numbers, truncated = batch.rules.seats, batch.episode_numbers, batch.truncated
    last_seen = [batch.view(seat=seat).observation() for seat in range(seats)]
    passing = batch.action_names.index("pass")
    only_pass = np.eye(len(batch.action_names), dtype=np.int8)[passing]
    starts = np.searchsorted(decisions["episode"], [*numbers, numbers[-1] + 1])
    for table, seat in np.ndindex(len(batch), seats):
        rows = starts[table] + np.flatnonzero(decisions["player"][starts[table] : starts[table + 1]] == seat)
        # A seat that never had a turn passes on the finished hand, and is paid then. To drop it would bias the returns.
        actions, endings = (decisions["action"][rows], 1) if len(rows) else (np.array([passing]), 2)
        is_last = np.arange(len(actions)) == len(actions) - 1
        labels = {"agent": by_seat["agent"][table, seat], "player": seat, "episode": numbers[table]}
        yield {
            "observations": {
                "observation": np.vstack([decisions["observation"][rows], *[last_seen[seat][table]] * endings]),
                "action_mask": np.vstack([decisions["mask"][rows], *[only_pass] * endings]),
            },
            "actions": actions,
            "rewards": np.where(is_last, by_seat["return"][table, seat], np.float32(0)),
            "terminations": is_last & ~truncated[table],
            "truncations": is_last & truncated[table],
            "infos": {name: np.full(len(actions) + 1, value, np.int64) for name, value in labels.items()},
        }


def _require_room(path: Path, trajectories: list[dict[str, Any]]) -> None:
    """Raise an OSError unless the file can grow by these episodes, since HDF5 crashes the process if a write fails."""
    observed = sum(array.nbytes for each in trajectories for array in each["observations"].values())
    needed = 2 * observed + _EPISODE_OVERHEAD * len(trajectories)
    with path.open("ab") as file:
        end = file.tell()
        file.writelines(bytes(_BLOCK_BYTES) for _ in range(1 + needed // _BLOCK_BYTES))
        file.truncate(end)


def _metadata(folder: Path, header: dict[str, Any]) -> dict[str, Any]:
    return {
        "dataset_id": dataset_id(folder),
        "minari_version": version("minari"),
        "algorithm_name": header["agent"]["name"],
        "description": f"Euchre under the rules {header['rules']}. Each episode is one seat's hand or match.",
        "requirements": ["euchre-env"],
        _HEADER_KEY: header,
    }


def _blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(partial(file.read, _BLOCK_BYTES), b"")

"""One checkpoint for all the processes of a run, from which any number of processes can resume.

It has rank 0's tensors under their own names, and under ``ranks/N/`` those of rank N that differ from them. The state
of the tables is joined in order of rank, so it is the same as if one process had held every table.
"""

import torch
from torch import Tensor

from euchre_env.agents.training.distributed.processes import Processes

_COUNT = "ranks/count"


def joined(by_rank: list[dict[str, Tensor]]) -> dict[str, Tensor]:
    """Combine the processes' tensors, which must be on the CPU."""
    first = by_rank[0]
    whole = first | {name: torch.cat([each[name] for each in by_rank]) for name in first if _is_by_table(name, first)}
    for rank, tensors in enumerate(by_rank[1:], 1):
        for name, tensor in tensors.items():
            is_shared = name in first and tensor.dtype == first[name].dtype and torch.equal(tensor, first[name])
            if not is_shared and not _is_by_table(name, tensors):
                whole[f"ranks/{rank}/{name}"] = tensor
    return whole | {_COUNT: torch.tensor(len(by_rank))}


def process_count(whole: dict[str, Tensor]) -> int:
    """Return how many processes wrote a checkpoint."""
    return int(whole.get(_COUNT, 1))


def part_for(whole: dict[str, Tensor], processes: Processes, tables: int) -> dict[str, Tensor]:
    """Return the tensors for one process of a run that has this many ``tables`` in all."""
    own, share = f"ranks/{processes.rank % process_count(whole)}/", processes.share(tables)
    part = {name: tensor for name, tensor in whole.items() if not name.startswith("ranks/")}
    for name in (name for name in part if _is_by_table(name, part)):
        part[name] = part[name].unflatten(0, (tables, -1))[share.start : share.stop].flatten(0, 1)
    return part | {name.removeprefix(own): tensor for name, tensor in whole.items() if name.startswith(own)}


def _is_by_table(name: str, tensors: dict[str, Tensor]) -> bool:
    return name.startswith("tables.") and tensors[name].dim() > 0

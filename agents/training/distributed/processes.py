"""`Processes`: the messages between the processes of one run.

A user's algorithm may take more gradient steps in one process than in another, or raise in only one. Bare collectives
would then wait for ever. So every exchange starts with a roll call, in which each process names what it has come for,
and tensors are exchanged only if all have come for the same.
"""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor
from torch.optim.optimizer import register_optimizer_step_pre_hook

from euchre_env.errors import EuchreError, user_traceback

_NUMBERS = 4  # that a process may give at a roll call
_FAILED = "failed"


class LostProcessError(EuchreError):
    """Another process of the run has ended, or cannot be reached."""


class Processes:
    """The processes of a run, as one of them sees them.

    Parameters
    ----------
    group
        A process group of `torch.distributed`, or None for a run in one process.

    Attributes
    ----------
    rank
        This process's number. Rank 0 writes the run's folder.
    count
        How many processes there are.
    """

    def __init__(self, group: Any = None) -> None:
        self._group, self._is_usable = group, True
        self.rank: int = 0 if group is None else group.rank()
        self.count: int = 1 if group is None else group.size()

    def __deepcopy__(self, _memo: object) -> "Processes":
        return self

    def share(self, total: int) -> range:
        """Return this process's part of ``range(total)``."""
        return range(total * self.rank // self.count, total * (self.rank + 1) // self.count)

    def average(self, tensors: Iterable[Tensor | None]) -> bool:
        """Replace each tensor, in place, by its mean over the processes.

        Parameters
        ----------
        tensors
            Tensors of floats, all on one device. A None is skipped.

        Returns
        -------
        bool
            False if another process did not make the same call at this point. The tensors are then unchanged.
        """
        if self.count == 1:
            return True
        listed = list(tensors)
        if self.roll_call(f"average {[None if each is None else each.numel() for each in listed]}") is None:
            return False
        if present := [each.detach() for each in listed if each is not None]:
            flat = torch.cat([each.reshape(-1) for each in present])
            self._collective("allreduce", [flat])
            means = flat.div_(self.count).split([each.numel() for each in present])
            for each, mean in zip(present, means, strict=True):
                each.copy_(mean.view(each.shape))
        return True

    def map_shared(
        self, function: Callable[[Tensor], Tensor], tensors: list[Tensor], dtype: torch.dtype
    ) -> list[Tensor]:
        """Apply a function that keeps a tensor's shape, dividing the tensors among the processes.

        It makes no roll call, so it must directly follow an `average` that succeeded.
        """
        if self.count == 1 or not tensors:
            return list(map(function, tensors))
        flat = tensors[0].new_zeros(sum(sizes := [each.numel() for each in tensors]), dtype=dtype)
        results = [part.view(each.shape) for part, each in zip(flat.split(sizes), tensors, strict=True)]
        for index in range(self.rank, len(tensors), self.count):
            results[index].copy_(function(tensors[index]))
        self._collective("allreduce", [flat.view(torch.uint8)])  # every byte is 0 in all processes but one
        return results

    def roll_call(self, purpose: str, *numbers: int) -> list[list[int]] | None:
        """Return each process's ``numbers`` by rank, or None if some process has come for another purpose."""
        if self.count == 1:
            return [list(numbers)]
        mine = torch.tensor([_code(purpose), *numbers, *[0] * (_NUMBERS - len(numbers))])
        rows = [torch.empty_like(mine) for _ in range(self.count)]
        self._collective("allgather", [rows], [mine])
        answers = torch.stack(rows).tolist()
        for rank, (code, length, *_) in enumerate(answers):
            if code == _code(_FAILED):
                message = self._broadcast(rank, length, self._failure if rank == self.rank else None)
                self._is_usable = False
                raise EuchreError(f"rank {rank} stopped the run: {message.decode(errors='replace')}")
        if any(answer[0] != _code(purpose) for answer in answers):
            return None
        return [answer[1 : 1 + len(numbers)] for answer in answers]

    def meet(self, purpose: str, *numbers: int) -> list[list[int]]:
        """Repeat a `roll_call` until every process has come to it."""
        while (answers := self.roll_call(purpose, *numbers)) is None:
            pass
        return answers

    def broadcast(self, data: bytes | None) -> bytes:
        """Return rank 0's ``data`` in every process."""
        if self.count == 1:
            return data or b""
        return self._broadcast(0, self.meet("broadcast", len(data or b""))[0][0], data if self.rank == 0 else None)

    def gather(self, data: bytes) -> list[bytes]:
        """Return every process's ``data`` in rank 0, and an empty list in the others."""
        lengths = [length for (length,) in self.meet("gather", len(data))]
        mine, options = _as_tensor(data.ljust(max(lengths))), dist.GatherOptions()
        rows = [torch.empty_like(mine) for _ in lengths if self.rank == 0]
        options.rootRank = 0
        self._collective("gather", [rows] if rows else [], [mine], options)
        return [row.numpy().tobytes()[:length] for row, length in zip(rows, lengths, strict=False)]

    @contextmanager
    def sharing_failure(self) -> Iterator[None]:
        """If the block raises, make the other processes raise its message at their next exchange."""
        try:
            yield
        except Exception as error:
            if self.count > 1 and self._is_usable:
                text = f"{error}\n{user_traceback(error)}" if isinstance(error, EuchreError) else repr(error)
                self._failure = text.strip().encode(errors="replace")
                with suppress(EuchreError):
                    self.roll_call(_FAILED, len(self._failure))
            raise

    @contextmanager
    def averaging_gradients(self) -> Iterator[None]:
        """Average the gradients before each step of any PyTorch optimizer, unless it has ``averages_gradients``."""

        def before_step(optimizer: torch.optim.Optimizer, *_: object) -> None:
            if not getattr(optimizer, "averages_gradients", False):
                self.average(each.grad for group in optimizer.param_groups for each in group["params"])

        if self.count == 1:
            yield
            return
        with register_optimizer_step_pre_hook(before_step):
            yield

    def _broadcast(self, source: int, length: int, data: bytes | None) -> bytes:
        tensor, options = _as_tensor(bytes(length) if data is None else data), dist.BroadcastOptions()
        options.rootRank = source
        self._collective("broadcast", [tensor], options)
        return tensor.numpy().tobytes()[:length]

    def _collective(self, name: str, *arguments: Sequence[Any] | object) -> None:
        try:
            getattr(self._group, name)(*arguments).wait()
        except RuntimeError as error:
            self._is_usable = False
            raise LostProcessError(
                f"rank {self.rank} lost contact with another process of the run, which may have been killed. The last "
                f"checkpoint is kept, and --resume continues from it. ({str(error).splitlines()[0]})"
            ) from None


def _code(purpose: str) -> int:
    return zlib.crc32(purpose.encode())


def _as_tensor(data: bytes) -> Tensor:
    return torch.frombuffer(bytearray(data or b" "), dtype=torch.uint8)  # a buffer may not be empty

"""What ``torchrun`` tells each process that it starts, read without importing PyTorch."""

import os


def torchrun_rank() -> int | None:
    """Return this process's rank if ``torchrun`` has started it as one of several, and otherwise None."""
    if "TORCHELASTIC_RUN_ID" not in os.environ or os.environ.get("WORLD_SIZE", "1") == "1":
        return None
    return int(os.environ["RANK"])

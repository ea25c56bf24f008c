"""``python -m euchre_env``, which is the ``euchre`` command."""

import atexit
import gc

from euchre_env.experiments.cli import app


def main() -> None:
    # PyTorch and Numba load a million long-lived objects. Searching them for garbage costs a second.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    app.main()


if __name__ == "__main__":
    main()

"""The entry point of the ``euchre`` command and of ``python -m euchre_env``."""

import atexit
import gc

from euchre_env.experiments.cli import app


def main() -> None:
    """Run the command line."""
    # Importing PyTorch and Numba creates about a million long-lived objects, and the garbage collector would spend a
    # second scanning them. So collect less often, and exempt all objects from the collection at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    app.main()


if __name__ == "__main__":
    main()

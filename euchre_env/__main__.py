"""``python -m euchre_env``, which is the ``euchre`` command."""

from euchre_env.experiments.cli.app import main

__all__ = ["main"]

if __name__ == "__main__":
    main()

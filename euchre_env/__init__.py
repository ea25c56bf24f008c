"""Euchre for reinforcement learning. The public names are listed in ``__init__.pyi`` and load on first use."""

import lazy_loader

from euchre_env import forking  # noqa: F401
from euchre_env.registration import register_environments

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

register_environments()

"""Euchre for reinforcement learning. The public names are listed in ``__init__.pyi`` and load on first use."""

import lazy_loader

from euchre_env.envs.registration import register_environments
from euchre_env.util import fork_safety as forking  # noqa: F401

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

register_environments()

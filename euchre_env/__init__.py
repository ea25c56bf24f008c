"""Euchre for reinforcement learning: the rules, a compiled engine, environments and game records.

The public names are listed in ``__init__.pyi``, and each is imported when it is first used.
"""

import lazy_loader

from euchre_env.envs.registration import register_environments
from euchre_env.util import fork_safety  # noqa: F401 (importing it registers a hook that runs before each fork)

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

register_environments()

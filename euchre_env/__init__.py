"""Euchre for reinforcement learning. The public names are listed in ``__init__.pyi`` and load on first use."""

import lazy_loader
import pettingzoo

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

pettingzoo.register("aec", "euchre_env/euchre-v0", entry_point="euchre_env.aec:env")

"""Our speed beside our peers', as ratios from one run. `suites.py` lists what is timed."""

from euchre_env.experiments.speed.timing import bench

__all__ = ["bench"]

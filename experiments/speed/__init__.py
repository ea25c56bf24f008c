"""Speed benchmarks, which time this package and other libraries in the same run. `suites.py` lists what is timed."""

from euchre_env.experiments.speed.timing import bench

__all__ = ["bench"]

from .benchmarks import bench as bench
from .leagues import cross_play as cross_play
from .leagues import league as league

"""`euchre bench`. No test here depends on how long anything takes."""

import itertools

import pytest

from euchre_env import EuchreError, Rules, experiments
from euchre_env.experiments.cli.app import COMMANDS
from euchre_env.experiments.cli.evaluation.bench import bench
from euchre_env.experiments.speed import processes, suites, training
from euchre_env.experiments.speed.measures import Slice, SpeedTest

from support.commands import euchre, euchre_json


def scripted(*slices):
    return lambda: itertools.cycle([Slice(*piece) for piece in slices])


def test_a_rate_is_the_median_slices_after_the_warm_up_and_an_absent_peer_is_left_out(monkeypatch):
    ours, theirs = scripted((1, 99), (10, 0.5), (90, 0.25), (10, 0.25, 2500)), scripted((2, 0.25))
    comparisons = [SpeedTest("a", "x", ours, "b", theirs), SpeedTest("c", "x", ours, "d", theirs, ("no_such_peer",))]
    monkeypatch.setitem(suites.SUITES, "made-up", lambda rules, seed: iter(comparisons))
    first, second = euchre_json("bench", "made-up")["timings"]
    assert [first[key] for key in ("per_second", "peer_per_second", "ratio", "memory")] == [40, 8, 5, 2500]
    assert (second["per_second"], second["ratio"]) == (40, None)
    assert all(text in euchre("bench", "made-up") for text in ("25 ms", "2.5 kB", "not installed"))


def test_every_suite_is_in_the_help_and_every_command_is_timed():
    assert all(name in bench.__doc__ for name in (*suites.SUITES, *training.TRAINING_SUITES))
    assert {each.work.split()[1] for each in suites.SUITES["commands"](Rules(), 0)} == set(COMMANDS) - {"bench"}


def test_memory_a_table_is_what_the_arrays_take(monkeypatch):
    monkeypatch.setattr(suites, "_SIZES", (2048,))
    (timing,) = experiments.bench(["sizes"], seconds=0.001).timings
    tables, steps = 2 * 592, 2 * (425 + 31 + 8 + 16 + 3)
    assert timing.memory == pytest.approx(tables + steps, rel=0.05)


def test_a_process_reports_its_own_peak_and_its_failure():
    small, large = (next(processes.script(f"block = b'x' * {size}")).memory for size in (1, 50_000_000))
    assert large - small == pytest.approx(50_000_000, rel=0.1)
    with pytest.raises(EuchreError, match="ZeroDivisionError"):
        next(processes.script("1 / 0"))


@pytest.mark.slow
def test_the_default_suites_time_each_side_in_one_run():
    timings = euchre_json("bench", "--seconds", 0.01)["timings"]
    assert {timing["name"] for timing in timings if timing["ratio"]} == {"step", "playouts", "aec", "solve"}
    assert all(timing["per_second"] > 0 for timing in timings)


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(set(suites.SUITES) - set(suites.BY_DEFAULT) - {"memory"}))
def test_each_other_suite_runs(name, monkeypatch):
    monkeypatch.setattr(suites, "_SIZES", (1, 64))
    monkeypatch.setattr(suites, "_HUGE", 8192)
    monkeypatch.setattr(suites, "_SOLVED", ("tiny",))
    assert all(timing.per_second > 0 for timing in experiments.bench([name], seconds=0.001).timings)
    assert list(suites.SUITES[name](Rules(), 0))

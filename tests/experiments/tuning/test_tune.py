"""`tune`: what it gains, what it keeps, and what it refuses."""

from itertools import count
from pathlib import Path

import numpy as np
import pytest

from euchre_env import EuchreError, agents, experiments
from euchre_env.agents.rulebased.pointcount import System, Thresholds
from euchre_env.agents.tuning import lookup
from euchre_env.agents.tuning.search import usual_step
from euchre_env.experiments.cli.app import INTERRUPTED
from euchre_env.experiments.tuning import run, stages

from support.commands import euchre, euchre_json, mistake

QUICK = {"opponents": "heuristic", "play": "heuristic", "tuning_deals": 1500, "deals": 1000, "threads": 1}
FLAGS = ("--against", "heuristic", "--play", "heuristic", "--deals", 200)
CAUTIOUS = System.read("cautious")


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def tuned():
    return experiments.tune("cautious", **QUICK | {"tuning_deals": 5000, "deals": 3000})


def numbers(system):
    return np.concatenate([system.weights, system.call.table.ravel(), system.alone.table.ravel()])


def test_it_mends_a_cautious_system(tuned):
    assert tuned.gain.low > 0.1
    assert tuned.points_per_hand > agents.match("balanced", "heuristic", deals=3000).points_per_hand - 0.02


def test_its_figures_are_those_of_matches_on_the_reporting_deals(tuned):
    after, before = (agents.match(each, "heuristic", deals=3000) for each in (tuned.system.agent(), "cautious"))
    assert (tuned.points, tuned.start_points) == (after.reward, before.reward)
    assert tuned.gain.mean == pytest.approx(after.points_per_hand - before.points_per_hand)


def test_the_reporting_deals_choose_nothing(tuned):
    assert experiments.tune("cautious", **QUICK | {"tuning_deals": 5000, "deals": 2}).system == tuned.system


def test_the_numbers_stay_round_and_in_order(tuned):
    trump = tuned.system.trump
    assert not (numbers(tuned.system) % 0.5).any()
    assert 4 >= trump.joker == trump.right >= trump.left >= trump.ace >= trump.king >= trump.nine == trump.seven >= 0
    assert tuned.system.score == CAUTIOUS.score
    assert not (numbers(experiments.tune("cautious", step=1, **QUICK).system) % 1).any()


@pytest.mark.parametrize(("right", "step"), [(0, 1), (1, 0.1), (3, 0.5), (4, 0.5), (10, 1), (40, 5)])
def test_the_step_suits_the_scale(right, step):
    assert usual_step(System(trump={"right": right}, call=CAUTIOUS.call)) == step


def test_it_finds_values_and_loners_from_nothing():
    blank = System(call=Thresholds.of(np.full((3, 4), 1e6)))
    result = experiments.tune(blank, **QUICK | {"tuning_deals": 4000})
    assert result.system.trump.right > result.system.trump.nine > result.system.side.nine
    assert result.system.alone is not None
    assert result.points_per_hand > -0.1 > -0.5 > result.start_points.mean


def test_it_allows_for_score_rules_that_apply_as_a_game_begins():
    """Adding 2 by a rule and taking 2 from the table is the same system, and must be tuned to the same one."""
    lowered = {"call": Thresholds.of(CAUTIOUS.call.table - 2), "score": [{"us": [0], "call": 2}]}
    plain, shifted = (experiments.tune(each, **QUICK) for each in (CAUTIOUS, System(**CAUTIOUS.model_dump() | lowered)))
    assert (shifted.system.call.table + 2 == plain.system.call.table).all()
    assert shifted.points == plain.points


@pytest.mark.parametrize("rules", ["canadian", "british", "two-hand", "cutthroat-5", "call-ace-4", "six-hand"])
def test_it_gains_in_other_games(rules):
    result = experiments.tune("three-trumps", rules=rules, **QUICK | {"tuning_deals": 4000, "deals": 4000})
    assert result.gain.low > 0
    if rules == "canadian":  # the second seat's order is a loner
        assert result.system.call.order.second == result.system.alone.order.second
    if rules == "two-hand":  # it has no third seat and no loners
        assert (result.system.call.order.third, result.system.alone) == (6, result.start.alone)


def test_the_table_changes_the_system():
    """Against opponents who never call, passing costs little."""
    tables = ({}, {"opponents": "passer"}, {"partner": "passer"})
    usual, against_passers, beside_one = (experiments.tune("balanced", **QUICK | table) for table in tables)
    assert len({each.system.call for each in (usual, against_passers, beside_one)}) == 3
    assert against_passers.gain.low > 0
    assert beside_one.to_dict()["partner"]["name"] == "passer"


def test_the_threads_change_nothing_and_the_seed_does(monkeypatch):
    monkeypatch.setattr(lookup, "_TABLES_PER_THREAD", 100)
    one, two, other = (experiments.tune("cautious", **QUICK | each) for each in ({}, {"threads": 2}, {"seed": 1}))
    assert one.to_dict() == two.to_dict()
    assert one.system.call != other.system.call


def ticking_clock(monkeypatch, seconds):
    """Each reading of the tuner's clock is so much later than the last."""
    clock = type("Clock", (), {"monotonic": count(0, seconds).__next__})
    monkeypatch.setattr(stages, "time", clock)


def test_a_timed_run_can_be_repeated_by_its_deals(monkeypatch):
    ticking_clock(monkeypatch, 0.001)
    real_add = run.BookKeeper.add

    def slow_add(keeper, deals):
        real_add(keeper, deals)
        for _ in range(10_000):
            stages.time.monotonic()

    monkeypatch.setattr(run.BookKeeper, "add", slow_add)
    timed = experiments.tune("cautious", **QUICK | {"tuning_deals": None, "minutes": 1.2})
    assert timed.repeatable
    assert 4000 < timed.tuning_deals < 8000
    assert timed.system == experiments.tune("cautious", **QUICK | {"tuning_deals": timed.tuning_deals}).system


def test_with_no_time_it_still_fits_the_thresholds(monkeypatch):
    ticking_clock(monkeypatch, 1000)
    result = experiments.tune("cautious", **QUICK | {"tuning_deals": None})
    assert (result.tuning_deals, result.repeatable) == (1000, False)
    assert result.gain.low > 0


def test_the_command_writes_an_agent_and_explains_its_tables():
    printed = euchre_json("tune", "cautious", "--tuning-deals", 500, "--out", "my system.toml", *FLAGS)
    match = euchre_json("match", "my system.toml", "heuristic", "--deals", 200)
    assert (printed["points_per_hand"], printed["ci95"]) == (match["points_per_hand"], match["ci95"])
    assert (printed["purpose"], printed["system"]) == ("reporting", match["a"]["seats"][0]["system"])
    text = euchre("tune", "cautious", "--tuning-deals", 500, *FLAGS)
    assert f"{printed['gain']:+.3f}" in text
    assert "green: a suit of the other" in " ".join(text.split())
    assert text.rstrip().endswith(Path("my system.toml").read_text().rstrip())
    assert [path.name for path in Path().iterdir()] == ["my system.toml"]


def interrupt_the_report(monkeypatch):
    def measure(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(run, "_measure", measure)


def test_ctrl_c_keeps_the_best_so_far():
    def press(done):
        if done > 0.6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as stopped:
        experiments.tune("cautious", out="kept.toml", progress=press, **QUICK | {"tuning_deals": 7000})
    assert System.read("kept.toml") == stopped.value.partial
    assert stopped.value.partial == experiments.tune("cautious", **QUICK | {"tuning_deals": 4000}).system


def test_ctrl_c_before_any_gain_writes_nothing():
    def press(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as stopped:
        experiments.tune("cautious", out="kept.toml", progress=press, **QUICK)
    assert (stopped.value.partial, list(Path().iterdir())) == (None, [])


def test_what_ctrl_c_kept_is_not_replaced_by_a_rerun(monkeypatch, capsys):
    interrupt_the_report(monkeypatch)
    words = ("tune", "cautious", "--tuning-deals", 500, "--out", "kept.toml", *FLAGS)
    with pytest.raises(SystemExit) as exited:
        euchre(*words)
    assert exited.value.code == INTERRUPTED
    assert "is in kept.toml" in capsys.readouterr().err
    assert "already exists" in mistake(*words)


def test_a_file_that_appears_meanwhile_is_kept_and_so_is_the_work():
    with pytest.raises(EuchreError, match=r"(?s)already exists.*\[call.order\]"):
        experiments.tune("cautious", out="x.toml", progress=lambda _: Path("x.toml").write_text("mine"), **QUICK)
    assert Path("x.toml").read_text() == "mine"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("cautious --out mine.toml", "already exists"),
        ("cautious --out nowhere/x.toml", "no folder"),
        ("cautious --out x.txt", "must end in .toml"),
        ("heuristic", "not a point-count"),
        ("cautious --minutes 1 --tuning-deals 5", "not both"),
        ("cautious --minutes 0", "minutes"),
        ("cautious --tuning-deals 0", "tuning_deals"),
        ("cautious --step 0", "the step"),
        ("cautious --step nan", "the step"),
        ("cautious --opponents passer", "only one"),
        ("cautious --rules saarland-20", "with an upcard"),
        ("cautious --rules two-hand --partner passer", "fixed partnerships"),
    ],
)
def test_a_mistake_is_named_before_any_work(words, cause, monkeypatch):
    monkeypatch.delattr(run, "BookKeeper")
    Path("mine.toml").write_text("mine")
    assert cause in mistake("tune", *words.split(), *FLAGS)
    assert Path("mine.toml").read_text() == "mine"


@pytest.mark.slow
def test_cautious_comes_close_to_the_champions_own_bidding():
    assert experiments.tune("cautious", tuning_deals=30_000).ci95[0] > -0.05

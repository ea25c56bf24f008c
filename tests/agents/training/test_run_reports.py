"""The figures that a run shows are of the learner, and of the network that they are said to be of."""

import re

import numpy as np
import pytest

from euchre_env import agents
from euchre_env.agents.training.resolve import resolve
from euchre_env.agents.training.running import loop as running
from euchre_env.agents.training.trainer import Trainer

from support.commands import euchre, euchre_json
from support.tiny import TINY, TINY_FLAGS


def iterated(**keys):
    trainer = Trainer(resolve(TINY, {"tables": 200}, keys))
    rates = {tag.removeprefix("rates/"): value for tag, value in trainer.iterate().items() if tag.startswith("rates/")}
    return rates, trainer.games[0].batch.finished()


@pytest.mark.parametrize(
    ("keys", "seats", "first_tables"),
    [
        ({"frozen.opponents": "passer"}, [0, 2], 0),
        ({"frozen.partner": "heuristic"}, [0, 1, 3], 0),
        ({"frozen.opponents": "heuristic", "frozen.partner": "passer", "algorithm": "ppo"}, [0], 0),
        ({"frozen.opponents": "heuristic", "rules": "cutthroat-3"}, [0], 0),
        ({"ppo.pool_share": 0.5}, [0, 2], 100),
    ],
    ids=str,
)
def test_rates_count_only_the_learners_calls(keys, seats, first_tables):
    rates, hands = iterated(**keys)
    ours = np.isin(hands.maker, seats)
    if first_tables:  # past selves sit only there
        ours[first_tables:] = True
    assert 0 < ours.mean() < 1
    assert (rates["call"], rates["loner"], rates["euchre"]) == pytest.approx(
        (ours.mean(), hands.alone[ours].mean(), hands.euchred[ours].mean())
    )


def test_a_learner_that_never_bids_has_no_rates_of_calling():
    rates, hands = iterated(frozen={"bidder": "heuristic"})
    assert rates == {"euchre": pytest.approx(hands.euchred.mean())}


def test_the_progress_line_ends_on_the_report_and_never_scores_the_untrained_network(tmp_path, capsys):
    report = euchre_json("train", "--out", tmp_path, "--decisions=4000", *TINY_FLAGS, "--evaluation.final_deals=100")
    lines = [line for line in capsys.readouterr().err.splitlines() if "decisions" in line]
    final = report["strength"]["passer"]
    assert lines[-1].startswith("training 100%")
    assert lines[-1].endswith("{:+.3f} [{:+.3f}, {:+.3f}] on passer".format(final["points_per_hand"], *final["ci95"]))
    assert not any("on passer" in line for line in lines if "100%" not in line)


def test_a_score_in_mid_run_says_when_it_was_measured(tmp_path, capsys):
    euchre("train", "--out", tmp_path, "--decisions=4000", *TINY_FLAGS, "--evaluation.every_seconds=0.001")
    assert re.search(r"decisions; at [\d.]+M: \S+ \[\S+, \S+\] on passer", capsys.readouterr().err)


def test_a_slow_baseline_leaves_time_to_train(tmp_path, monkeypatch):
    """On a clock by which an iteration takes a second, and an evaluation twice the time between two."""
    now, evaluations = [0.0], []

    def slow_match(*sides, **options):
        now[0] += 10
        evaluations.append(options["purpose"])
        return agents.match(*sides, **options)

    def iterate(self, measure, real=Trainer.iterate):
        now[0] += 1
        return real(self, measure)

    monkeypatch.setattr(running, "time", type("Clock", (), {"perf_counter": lambda: now[0]}))
    monkeypatch.setattr(running, "match", slow_match)
    monkeypatch.setattr(Trainer, "iterate", iterate)
    run = agents.train(TINY, out=tmp_path, minutes=50 / 60, evaluation={"every_seconds": 5})
    assert (run.clock.iteration, evaluations.count("tuning")) == (20, 5)

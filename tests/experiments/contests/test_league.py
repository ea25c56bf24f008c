"""Leagues and cross-play, against single matches."""

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from euchre_env import EuchreError, agents, experiments

FIELD = ["passer", "heuristic", "random"]


@pytest.mark.parametrize("rules", ["standard", "cutthroat-3"])
@pytest.mark.parametrize("length", [{"deals": 200}, {"matches": 30}])
def test_each_result_is_that_of_the_match(rules, length):
    standings = experiments.league(FIELD, rules=rules, **length)
    assert len(standings.results) == 6
    for (row, column), result in standings.results.items():
        assert result.ci95 == pytest.approx(agents.match(FIELD[row], FIELD[column], rules=rules, **length).ci95)
    assert [FIELD[index] for index in standings.ranking] == ["heuristic", "passer", "random"]


def test_ratings_are_the_least_squares_fit():
    standings = experiments.league(FIELD, deals=200)
    design = [np.eye(3)[row] - np.eye(3)[column] for row, column in standings.results]
    fitted = np.linalg.lstsq(design, [result.mean for result in standings.results.values()])[0]
    assert [rating.mean for rating in standings.ratings] == pytest.approx(fitted)


def test_cross_play_mixes_the_partners():
    standings = experiments.cross_play(FIELD[:2], against="random", deals=100)
    assert len(standings.results) == 4
    assert standings.results[0, 1].ci95 == agents.match(FIELD[:2], "random", deals=100).ci95
    with pytest.raises(EuchreError, match="needs fixed partners"):
        experiments.cross_play(FIELD, rules="call-ace-4")


def test_the_oracle_is_labelled_wherever_it_is_listed(tmp_path):
    standings = experiments.league(["oracle", "passer"], deals=20, logdir=tmp_path)
    assert standings.to_dict()["ratings"][0]["name"] == standings.rows()[0]["agent"] == "oracle (sees all hands)"
    logged = EventAccumulator(str(tmp_path)).Reload().Scalars("league_rating/oracle (sees all hands)")
    assert logged[0].value == pytest.approx(standings.ratings[0].mean)

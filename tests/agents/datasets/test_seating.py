"""Exports with different agents at one table."""

import json

import numpy as np
import pytest

from euchre_env import BatchEnv, EuchreError, agents

from support.commands import euchre, mistake


def lowest(situation):
    return situation.legal[0]


def highest(situation):
    return situation.legal[-1]


def extremes(data):
    """The first and the last legal action of each decision."""
    return data["mask"].argmax(axis=1), data["mask"].shape[1] - 1 - data["mask"][:, ::-1].argmax(axis=1)


def names(data):
    return np.array([member["name"] for member in data.header["agents"]])[data["agent"]]


@pytest.mark.parametrize(
    ("rules", "line_up", "seated"),
    [
        ("standard", [lowest, highest], [0, 1, 0, 1]),
        ("standard", [lowest, highest, highest, highest], [0, 1, 1, 1]),
        ("cutthroat-3", [lowest, lowest, highest], [0, 0, 1]),
    ],
)
def test_each_seat_is_played_by_its_agent(rules, line_up, seated):
    data = agents.export(line_up, deals=20, rules=rules)
    assert (data["agent"] == np.take(seated, data["player"])).all()
    assert (data["action"] == np.choose(data["agent"], extremes(data))).all()
    assert [seat["name"] for seat in data.header["seats"]] == [("lowest", "highest")[index] for index in seated]


@pytest.mark.parametrize("length", [{"deals": 60}, {"matches": 12}])
def test_a_populations_decisions_name_the_member_that_made_them(length):
    data = agents.export([[lowest, ["heuristic", highest]], "passer"], **length)
    made_by, (first, last) = names(data), extremes(data)
    assert set(made_by[data["player"] % 2 == 0]) == {"lowest", "heuristic", "highest"}
    assert set(made_by[data["player"] % 2 == 1]) == {"passer"}
    assert (data["action"] == first)[made_by == "lowest"].all()
    assert (data["action"] == last)[made_by == "highest"].all()
    seats = set(zip(data["episode"], data["player"], strict=True))
    assert len(set(zip(data["episode"], data["player"], made_by, strict=True))) == len(seats)


class Counting:
    """Takes its first legal action, then its last, and so on in turn."""

    def initial_memory(self, n):
        return np.zeros(n, np.int64)

    def act(self, view, memory):
        return np.choose(memory % 2, extremes({"mask": view.action_mask})), memory + 1


def test_an_agent_keeps_its_memory_through_an_exported_match():
    data = agents.export([Counting(), "heuristic"], matches=2)
    for episode, seat in [(0, 0), (0, 2), (1, 0)]:
        rows = np.flatnonzero((data["episode"] == episode) & (data["player"] == seat))
        in_turn = np.choose(np.arange(len(rows)) % 2, [ends[rows] for ends in extremes(data)])
        assert len(rows) > 10
        assert (data["action"][rows] == in_turn).all()


def test_the_command_writes_who_played_and_each_seats_return(tmp_path):
    euchre("export", "heuristic", "passer|random", "--deals=30", "--out", path := tmp_path / "play.npz")
    with np.load(path) as file:
        saved = dict(file)
    header = json.loads(str(saved["header"]))
    assert [member["name"] for member in header["agents"]] == ["heuristic", "passer", "random"]
    assert ((saved["agent"] == 0) == (saved["player"] % 2 == 0)).all()
    batch, rows = BatchEnv(1, autoreset=False), saved["episode"] == 7
    batch.reset(episodes=[7])
    paid = sum(batch.step([action]).rewards[0] for action in saved["action"][rows])
    assert (saved["return"][rows] == paid[saved["player"][rows]]).all()


def test_a_line_up_that_fits_neither_the_sides_nor_the_seats_is_refused(tmp_path):
    assert "2 for its sides, or 4 for its seats, not 3" in mistake("export", *["passer"] * 3, "--out", tmp_path / "a")
    with pytest.raises(EuchreError, match="one agent, or 3 for its seats, not 2"):
        agents.export(["passer"] * 2, rules="cutthroat-3")
    assert list(tmp_path.iterdir()) == []


def test_minari_is_asked_for_by_name_when_it_is_missing(tmp_path, monkeypatch):
    monkeypatch.setattr("euchre_env.agents.datasets.minari_folder.find_spec", lambda name: None)
    assert 'pip install "minari[hdf5]"' in mistake("export", "passer", "--minari", "--out", tmp_path / "play-v0")
    assert list(tmp_path.iterdir()) == []

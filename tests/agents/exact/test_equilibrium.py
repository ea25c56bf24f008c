import json
import shutil

import numpy as np
import pytest

from euchre_env import BatchEnv, EuchreError, Rules, agents, experiments
from euchre_env.agents.exact import equilibria
from euchre_env.util.folder_lock import locked

from support.commands import euchre, euchre_json, mistake
from support.paths import STORED


@pytest.fixture(scope="module")
def solved(tmp_path_factory):
    return agents.equilibrium("tiny", out=tmp_path_factory.mktemp("solved"), threads=1)


def stored_arrays(folder):
    with np.load(folder / "strategy.npz") as archive:
        return dict(archive)


def test_the_folder_is_as_exploitable_as_the_solver_says(solved):
    result = agents.exploitability(solved.agent, "tiny", threads=1)
    assert 0 < solved.exploitability <= 1e-4
    assert (-result.as_non_dealer, result.as_dealer) == pytest.approx(solved.dealer_value_bounds, abs=1e-6)
    assert solved.dealer_value == pytest.approx(0.5614, abs=1e-4)
    assert agents.exploitability(f"{solved.agent}:sample=false", "tiny").exploitability > 10 * solved.exploitability


@pytest.mark.parametrize("rules", ["tiny:joker=true,stick_the_dealer=true", "tiny:bidding=forced,first_packet=1"])
def test_in_self_play_the_dealer_scores_the_games_value(rules, tmp_path):
    result = agents.equilibrium(rules, out=tmp_path, target=0.001, threads=1)
    agent, batch = agents.load(tmp_path, rules), BatchEnv(100_000, rules, autoreset=False, observations=False)
    batch.reset()
    dealers, rewards = batch.dealer.copy(), np.zeros((len(batch), 2))
    while (view := batch.view()).action_mask.any():
        rewards += batch.step(agent.act(view)).rewards
    won = rewards[np.arange(len(batch)), dealers]
    assert abs(won.mean() - result.dealer_value) < 4 * won.std() / len(won) ** 0.5 < 0.03


def test_it_is_an_agent_like_any_other(solved):
    assert agents.match(solved.agent, "heuristic", rules="tiny", deals=2000).ci95[0] > 0
    assert agents.match(solved.agent, solved.agent, rules="tiny", matches=4).ci95 == (0.5, 0.5)
    assert agents.match(f"random+{solved.agent}", f"{solved.agent}|passer", rules="tiny", deals=2000).ci95[1] < 0
    assert experiments.compare([solved.agent, "passer"], rules="tiny", deals=20).to_dict()["unfinished"] == []


def test_other_rules_are_refused_unless_it_is_transferred(solved):
    with pytest.raises(EuchreError, match="equilibrium of tiny, not standard: give --rules tiny"):
        agents.load(solved.agent)
    anyway = f"{solved.agent}:transfer=true"
    assert agents.match(anyway, "passer", rules="tiny:target=3", matches=100).ci95[0] > 0.5
    with pytest.raises(EuchreError, match="cannot arise"):
        agents.match(anyway, "passer", rules="tiny:loners=true", deals=100)


def test_neither_threads_nor_an_interruption_change_a_bit(solved, tmp_path, monkeypatch):
    def press_ctrl_c(so_far):
        if so_far.iterations == 30:
            raise KeyboardInterrupt

    monkeypatch.setattr(equilibria, "_SAVE_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        agents.equilibrium("tiny", out=tmp_path, threads=2, progress=press_ctrl_c)
    reports = []
    again = agents.equilibrium("tiny", out=tmp_path, threads=3, progress=reports.append)
    assert [(each.iterations, each.done == 1) for each in reports] == [(30, False), (40, False), (50, True)]
    assert again.dealer_value_bounds == solved.dealer_value_bounds
    np.testing.assert_equal(stored_arrays(tmp_path), stored_arrays(solved.folder))


def test_the_command_stops_at_its_limit_and_goes_on_when_asked(solved, tmp_path):
    assert "short of the target" in euchre("equilibrium", "--rules", "tiny", "--out", tmp_path, "--iterations", 13)
    assert "add --resume" in mistake("equilibrium", "--out", tmp_path)
    assert euchre_json("equilibrium", "--out", tmp_path, "--resume")["iterations"] == 13
    printed = euchre_json("equilibrium", "--out", tmp_path, "--resume", "--iterations", 1000)
    assert printed == solved.to_dict() | {"agent": str(tmp_path)}
    assert printed == json.loads((tmp_path / "equilibrium.json").read_bytes()) | {"agent": str(tmp_path)}


def test_a_mistake_makes_no_folder_and_changes_no_file(solved, tmp_path):
    (mine := tmp_path / "notes.txt").write_text("mine")
    before, new = (solved.folder / "strategy.npz").read_bytes(), tmp_path / "new"
    for words, message in [
        (["--rules=two-hand", "--out", new], "too large"),
        (["--rules=standard", "--out", new], "4 seats"),
        (["--target=-1", "--out", new], "target must be"),
        (["--iterations=0", "--out", new], "iterations must be"),
        (["--resume", "--out", new], "no equilibrium to resume in"),
        (["--resume"], "name its folder"),
        (["--out", tmp_path], "not an empty folder"),
        (["--out", mine], "not an empty folder"),
        (["--rules=tiny:loners=true", "--resume", "--out", solved.folder], "holds an equilibrium of tiny"),
    ]:
        assert message in mistake("equilibrium", *words)
    with locked(solved.folder):
        assert "in use" in mistake("equilibrium", "--out", solved.folder)
    assert list(tmp_path.iterdir()) == [mine]
    assert (solved.folder / "strategy.npz").read_bytes() == before


def with_header(**changes):
    return lambda arrays: {"header": json.dumps(json.loads(str(arrays["header"])) | changes)}


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (with_header(format=2), "needs a newer"),
        (with_header(trees=["0"] * 5), "does not fit"),
        (with_header(trees=[]), "does not fit"),
        (with_header(iterations="many"), "not a whole strategy"),
        (lambda arrays: {"header": "[]"}, "not a whole strategy"),
        (lambda arrays: {"average-2-1": arrays["average-2-1"][:-1]}, "does not fit"),
        (lambda arrays: {"average-2-1": arrays["average-2-1"] * np.nan}, "finite"),
        (lambda arrays: {"average-2-1": arrays["average-2-1"].astype(object)}, "not a whole strategy"),
        (None, "not a whole strategy"),
    ],
)
def test_a_damaged_strategy_is_refused(solved, tmp_path, damage, message):
    if damage:
        np.savez(tmp_path / "strategy.npz", **(arrays := stored_arrays(solved.folder)) | damage(arrays))
    else:
        (tmp_path / "strategy.npz").write_bytes((solved.folder / "strategy.npz").read_bytes()[:-1000])
    assert message in mistake("match", tmp_path, "passer", "--rules=tiny", "--deals=100")
    assert message in mistake("equilibrium", "--out", tmp_path)


def test_a_folder_of_the_first_format_plays_and_resumes(tmp_path):
    folder = shutil.copytree(STORED / "equilibrium-1", tmp_path / "copy")
    record = json.loads((folder / "equilibrium.json").read_bytes())
    played = agents.exploitability(folder, Rules.of(record["rules"]))
    assert played.exploitability == pytest.approx(record["exploitability"], abs=1e-6)
    assert agents.equilibrium(out=folder, resume=True, iterations=20).exploitability < played.exploitability / 10

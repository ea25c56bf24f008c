"""``euchre match --record`` and ``euchre export``."""

import json

import numpy as np
import pytest

from euchre_env import BatchEnv, Rules, agents, records

from support.commands import euchre, euchre_json, mistake


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_recorded_deals_add_up_to_the_result_in_any_batches(tmp_path):
    result = euchre_json("match", "heuristic", "passer", "--deals=103", "--record", tmp_path / "one")
    agents.match("heuristic", "passer", deals=103, record=tmp_path / "two", batch_size=74)
    assert contents(tmp_path / "one") == contents(tmp_path / "two")
    assert set(contents(tmp_path / "one")) == {f"deals-{n}-{side}.egn" for n in ("001-100", "101-103") for side in "ab"}
    lead = 0
    for path in result["records"]:
        found = records.replay(path)
        side = found.record.names.index("heuristic")
        lead += found.final_score[side] - found.final_score[1 - side]
    assert lead / 206 == pytest.approx(result["points_per_hand"])


@pytest.mark.parametrize("rules", ["columbus", "british", "standard:deals=4"])
def test_recorded_matches_have_the_winners_that_were_counted(tmp_path, rules):
    result = agents.match("heuristic", "random", matches=3, rules=rules, record=tmp_path)
    shares = []
    for path in tmp_path.iterdir():
        found = records.replay(path)
        assert (found.rules, list(found.final_score)) == (Rules.of(rules), found.record.metadata.final_score)
        side = found.record.names.index("heuristic")
        shares.append((np.sign(found.final_score[side] - found.final_score[1 - side]) + 1) / 2)
    assert len(shares) == 6
    assert np.mean(shares) == pytest.approx(result.win_rate)


def test_a_match_of_over_100_deals_goes_on_in_another_file(tmp_path):
    agents.match("passer", "passer", matches=2, rules="standard:deals=105", record=tmp_path)
    first, second = (records.read(tmp_path / f"match-1-a-part{part}.egn") for part in (1, 2))
    assert (len(first.deals), second.deals[0].deal_number) == (100, 100)
    assert first.metadata.final_score == second.metadata.initial_score


@pytest.mark.parametrize(
    ("rules", "named"),
    [
        ("cutthroat-3", "seats=3"),
        ("call-ace-4", "teams=call-ace"),
        ("saarland-32", "bidding=forced"),
        ("standard:going_under=true", "going_under=true"),
        ("standard:defend_alone=always", "defend_alone=always"),
        ("standard:march_points=3", "march_points=3"),
    ],
)
def test_a_game_that_egn_cannot_hold_is_refused_before_any_play(tmp_path, rules, named):
    assert named in mistake("match", "passer", "passer", "--rules", rules, "--record", tmp_path / "games")
    assert not (tmp_path / "games").exists()


def test_earlier_records_are_left_alone(tmp_path):
    euchre("match", "passer", "passer", "--deals=2", "--record", tmp_path)
    before = contents(tmp_path)
    assert "already holds records" in mistake("match", "random", "random", "--deals=2", "--record", tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(("rules", "unit"), [("standard", "deals"), ("call-ace-5", "deals"), ("michigan", "matches")])
def test_an_export_replays_in_the_environment(tmp_path, rules, unit):
    euchre("export", "random", f"--{unit}=3", "--seed=5", "--rules", rules, "--out", path := tmp_path / "play.npz")
    with np.load(path, allow_pickle=False) as file:
        saved = dict(file)
    assert (saved["format"], json.loads(str(saved["header"]))["rules"]) == (1, rules)
    assert (np.diff(saved["episode"]) >= 0).all()
    for episode in range(3):
        rows = np.flatnonzero(saved["episode"] == episode)
        batch = BatchEnv(1, rules, "hand" if unit == "deals" else "match", seed=5, autoreset=False)
        step = batch.reset(episodes=[episode])
        for row in rows:
            assert (step.observation[0] == saved["observation"][row]).all()
            assert (step.action_mask[0] == saved["mask"][row]).all()
            assert step.player[0] == saved["player"][row]
            step = batch.step([saved["action"][row]])
        assert step.terminated[0]
        assert (saved["return"][rows] == step.rewards[0, saved["player"][rows]]).all()


def test_an_export_can_leave_out_forced_moves():
    whole, chosen = (agents.export("passer", deals=20, skip_forced=skip) for skip in (False, True))
    assert chosen["action"].tolist() == whole["action"][whole["mask"].sum(axis=1) > 1].tolist()


def test_an_export_refuses_to_overwrite_or_to_outgrow_memory(tmp_path):
    (path := tmp_path / "mine.npz").write_text("mine")
    assert "already exists" in mistake("export", "passer", "--out", path)
    assert "deals must be" in mistake("export", "passer", "--out", tmp_path / "big.npz", "--deals=100000000")
    assert contents(tmp_path) == {"mine.npz": b"mine"}

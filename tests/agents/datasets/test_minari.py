"""Minari datasets, read back by that library. They need the `libraries` extra."""

import numpy as np
import pytest

from euchre_env import EuchreError, agents
from euchre_env.agents.datasets import self_play

from support.commands import euchre, mistake
from support.crashes import fill_the_disk, in_a_child
from support.remembering import Witness

pytestmark = pytest.mark.slow


@pytest.fixture
def minari(tmp_path, monkeypatch):
    import minari

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    return minari


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("rules", "length", "skip_forced"),
    [
        ("standard", {"deals": 20}, False),
        ("standard", {"deals": 20}, True),
        ("cutthroat-3", {"deals": 10}, False),
        ("standard", {"matches": 2}, True),
        ("standard:max_hands=3", {"matches": 3}, False),
    ],
)
def test_each_episode_is_what_the_gymnasium_environment_gives(
    minari, tmp_path, monkeypatch, rules, length, skip_forced
):
    monkeypatch.setattr(self_play, "_HANDS_AT_ONCE", 16)
    options = {"rules": rules, "seed": 3, "skip_forced": skip_forced, **length}
    agents.export("heuristic", tmp_path / "euchre" / "club-v0", minari=True, **options)
    dataset, (units,) = minari.load_dataset("euchre/club-v0"), length.values()
    episodes, steps = list(dataset.iterate_episodes()), 0
    seats = len(episodes) // units
    assert list(minari.list_local_datasets()) == ["euchre/club-v0"]
    for seat in range(seats):
        env = dataset.recover_environment(seat=seat, illegal="raise")
        assert (env.observation_space, env.action_space) == (dataset.observation_space, dataset.action_space)
        assert env.unwrapped.rules.seats == seats
        for number, episode in enumerate(episodes[seat::seats]):
            seen = [env.reset(seed=None if number else 3)[0]]
            for step, action in enumerate(episode.actions):
                observation, *result, _ = env.step(action)
                assert result == [episode.rewards[step], episode.terminations[step], episode.truncations[step]]
                seen.append(observation)
            assert episode.terminations[-1] or episode.truncations[-1]
            for key, stored in episode.observations.items():
                np.testing.assert_array_equal(stored, np.array([each[key] for each in seen]), strict=True)
            assert episode.infos["player"].tolist() == [seat] * len(seen)
            assert episode.infos["episode"].tolist() == [number] * len(seen)
            steps += len(episode)
    assert dataset.total_steps == steps
    assert any(episode.truncations.any() for episode in episodes) == ("max_hands" in rules)


def test_a_seat_without_a_turn_is_still_paid(minari, tmp_path):
    def loner(situation):
        return "alone" if "alone" in situation.legal else next(it for it in situation.legal if it != "pass")

    made = agents.export([loner, "passer|random"], tmp_path / "alone-v0", deals=30, minari=True)
    dataset = minari.load_dataset("alone-v0")
    returns = np.reshape([episode.rewards.sum() for episode in dataset], (30, 4))
    assert dataset.total_steps > made.header["decisions"]
    assert returns.all()
    assert (returns == returns[:, :1] * [1, -1, 1, -1]).all()

    header, arrays = dataset.storage.metadata["euchre_env"], agents.export([loner, "passer|random"], deals=30)
    assert header == made.header == arrays.header
    members = np.reshape([episode.infos["agent"][0] for episode in dataset], (30, 4))
    assert (members[arrays["episode"], arrays["player"]] == arrays["agent"]).all()
    with pytest.raises(EuchreError, match="is a Minari dataset"):
        made["action"]


def test_another_dataset_is_replaced_only_when_asked(minari, tmp_path):
    words = ("--minari", "--deals=3", "--out", out := tmp_path / "play-v0")
    euchre("export", "passer", *words)
    (out / "data" / "notes.txt").write_text("mine")
    before = contents(out)
    euchre("export", "passer", *words)
    assert "already exists" in mistake("export", "random", *words)
    assert contents(out) == before
    euchre("export", "random", *words, "--overwrite")
    assert minari.load_dataset("play-v0").storage.metadata["algorithm_name"] == "random"
    assert contents(out).keys() == before.keys()


def test_mistakes_are_refused_before_anything_is_written(minari, tmp_path):
    assert "end with a version" in mistake("export", "passer", "--minari", "--out", tmp_path / "play")
    assert "unknown agent" in mistake("export", "nobody", "--minari", "--out", tmp_path / "play-v0")
    with pytest.raises(EuchreError, match="give out"):
        agents.export("passer", minari=True)
    assert list(tmp_path.iterdir()) == []


def test_an_export_that_fails_in_mid_play_leaves_no_dataset(minari, tmp_path, monkeypatch):
    def interrupt(share):
        raise KeyboardInterrupt

    monkeypatch.setattr(self_play, "_HANDS_AT_ONCE", 2)
    with pytest.raises(KeyboardInterrupt):
        agents.export("passer", tmp_path / "play-v0", deals=4, minari=True, progress=interrupt)
    assert contents(tmp_path) == {}
    assert minari.list_local_datasets() == {}


@pytest.mark.parametrize("room", [300_000, 6_000_000])
def test_a_full_disk_is_reported_and_keeps_the_older_dataset(minari, tmp_path, room):
    words = ("export", "passer", "--minari", "--threads=1", "--overwrite", "--out", tmp_path / "play-v0")
    euchre(*words, "--deals=1")
    before = contents(tmp_path)

    def cramped():
        fill_the_disk(room)
        return mistake(*words, "--deals=60")

    assert "could not write" in in_a_child(cramped)
    assert contents(tmp_path) == before


def test_each_batch_is_on_the_disk_before_the_next_is_played(minari, tmp_path, monkeypatch):
    def count(share):
        written.append(MinariStorage.read(tmp_path / "play-v0" / ".data.part").total_episodes)

    from minari.dataset.minari_storage import MinariStorage

    written = []
    monkeypatch.setattr(self_play, "_HANDS_AT_ONCE", 2)
    agents.export("random", tmp_path / "play-v0", deals=5, minari=True, progress=count)
    assert written == [8, 16, 20]


def test_a_dataset_outside_minaris_own_folder_opens_by_its_path(minari, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "elsewhere"))
    agents.export([Witness(), "passer"], "my data/play-v0", matches=1, minari=True)
    dataset = minari.MinariDataset("my data/play-v0/data")
    assert (dataset.id, len(dataset)) == ("play-v0", 4)
    assert len(dataset.filter_episodes(lambda episode: episode.infos["agent"][0] == 0)) == 2

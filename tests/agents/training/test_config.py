"""Training configs, as people write and save them."""

import pytest

from euchre_env import EuchreError
from euchre_env.agents.training.config import TrainConfig, flattened
from euchre_env.agents.training.resolve import read_config, resolve
from euchre_env.experiments.cli.options import split_overrides

from support.commands import mistake
from support.paths import ROOT, STORED

TEXT = '# café\nrules = "classic"\nminutes = 2\n\n[ppo]\nclip = 0.1\n'


@pytest.mark.parametrize("saved", [TEXT.encode(), TEXT.encode("utf-8-sig"), TEXT.replace("\n", "\r\n").encode()])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "my config.toml").write_bytes(saved)
    config = resolve(read_config(tmp_path / "my config.toml"))
    assert (config.rules, config.minutes, config.ppo.clip) == (("classic",), 2, 0.1)


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (TEXT.encode("utf-16"), "not UTF-8"),
        (b"minutes = 2,5", "not valid TOML.*line 1"),
        (b"x = " + b"[" * 5000, "not valid TOML"),
        (b"#" * 2_000_000, "too large"),
        (b"minuts = 2", "did you mean 'minutes'"),
        (b"clip = 0.1", "did you mean 'ppo.clip'"),
        (b"[ppo]\nseed = 1", "did you mean 'seed'"),
        (b"[ppo]\nclip = -1", "clip=-1"),
        (b"ppo = 3", "group of keys"),
        (b"minutes = nan", "minutes=nan"),
        (b"minutes = true", "minutes=True"),
        (b'network.features = "ranked"', "need `cards`"),
        (b"format = 3", "format=3"),
        (b'rules = ["standard", "classic"]', "layouts differ"),
        (b'rules = "cutthroat-3"\nfrozen.partner = "random"', "needs fixed partners"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_mistake_is_named(tmp_path, saved, message):
    (tmp_path / "run.toml").write_bytes(saved)
    with pytest.raises(EuchreError, match=message):
        resolve(read_config(tmp_path / "run.toml"))


def test_overrides_go_over_the_file_and_a_new_budget_replaces_the_old():
    words = ["--decisions", "1e6", "--network.hidden=8,8", "ppo.gae-lambda=1", "--frozen.player", "pimc:worlds=5"]
    plain, overrides = split_overrides(["quick", *words])
    config = resolve({"minutes": 2, "ppo": {"clip": 0.1}}, overrides)
    assert (plain, config.minutes, config.decisions, config.network.hidden) == (["quick"], None, 10**6, (8, 8))
    assert (config.ppo.clip, config.ppo.gae_lambda, config.frozen.player) == (0.1, 1, "pimc:worlds=5")


def test_the_first_format_keeps_its_defaults():
    old = resolve({"format": 1})
    assert (old.algorithm, old.network.hidden, old.network.features) == ("ppo", (256, 256, 256), ("cards", "table"))
    assert resolve({"format": 1, "algorithm": "dmc"}).algorithm == "dmc"


def test_the_first_format_cannot_be_asked_for_as_an_override(tmp_path):
    for command in (["train"], ["exploit", "passer"]):
        assert "cannot be overridden" in mistake(*command, "--format", 1, "--out", tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_runs_config_of_the_first_format_can_start_another_run():
    stored = read_config(STORED / "format-1" / "config.toml")  # it has an nfsp.reservoir, which its run ignored
    assert resolve(stored) == resolve(stored=[stored])


def test_a_config_records_which_champion_it_meant():
    keys = {"init": "champion", "frozen.opponents": "./champion+champion:sample=true", "frozen.partner": "champion-v1"}
    old, new = resolve(keys, {"format": 1}), resolve(keys)
    assert (old.init, old.frozen.opponents) == ("champion-v1", "./champion+champion-v1:sample=true")
    assert (new.init, new.frozen.partner) == ("champion-v2", "champion-v1")


def test_a_key_of_ppos_chooses_it():
    assert [resolve(keys).algorithm for keys in ({}, {"ppo.clip": 0.1}, {"critic.hidden": 8})] == ["vine", "ppo", "ppo"]


def test_the_default_config_spells_out_the_defaults():
    defaults = flattened(resolve().model_dump(mode="json", exclude_none=True))
    assert flattened(read_config("default")) == defaults


def test_the_manual_has_every_key():
    manual = (ROOT / "docs" / "training.md").read_text()
    assert [key for key in flattened(TrainConfig().model_dump()) if f"`{key}`" not in manual] == []

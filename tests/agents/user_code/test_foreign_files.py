"""A folder from someone else runs no code, and harms no file outside it."""

import json
import py_compile
import shutil
from functools import partial
from pathlib import Path

import pytest
import tomli_w

from euchre_env import EuchreError, agents, experiments
from euchre_env.agents.nn.tensor_files import read_tensors, write_tensors
from euchre_env.agents.training.resolve import read_config
from euchre_env.experiments.common.jobs import run_jobs
from euchre_env.experiments.sweeps.run import _run_trial
from euchre_env.experiments.sweeps.trials import SweepConfig, trials_of

from support.tiny import TINY, resume, train

CODE = "theirs/code.py:name"
KEYS = [
    {"reward": CODE},
    {"network": {"code": CODE}},
    *({"frozen": {role: CODE}} for role in ("bidder", "player", "partner", "opponents")),
    {"frozen": {"partner": f"passer+{CODE}"}},
]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return train(tmp_path_factory.mktemp("run"), 1).folder


@pytest.fixture
def theirs(run, tmp_path, monkeypatch):
    """A downloaded run, with code in it that must not be run."""
    monkeypatch.chdir(tmp_path)
    folder = shutil.copytree(run, Path("theirs"))
    (folder / "code.py").write_text("open('ran', 'w').close()")
    yield folder
    assert not Path("ran").exists()


def plant(folder, keys):
    (folder / "config.toml").write_text(tomli_w.dumps(read_config(folder / "config.toml") | keys))


def test_playing_a_run_or_starting_from_it_reads_only_its_weights(theirs):
    plant(theirs, {"reward": CODE, "frozen": {"bidder": CODE}, "evaluation": {"against": [CODE]}})
    agents.match(theirs, "passer", deals=2)
    experiments.compare([".", "passer"], deals=2)
    train("mine", 1, init="theirs")
    experiments.exploit(
        "theirs", init="theirs", out="response", decisions=1, **TINY | {"evaluation.against": ["theirs"]}
    )


def test_weights_that_name_code_are_refused_wherever_they_are_read(theirs):
    header, tensors = read_tensors(file := theirs / "weights.safetensors", "weights", 99)
    write_tensors(file, "weights", header["format"], header | {"network": header["network"] | {"code": CODE}}, tensors)
    for use in (
        partial(agents.match, theirs, "passer"),
        partial(experiments.compare, [".", "passer"]),
        partial(train, "mine", init="theirs"),
        partial(experiments.exploit, "passer", init="theirs"),
    ):
        with pytest.raises(EuchreError, match="trained with your own code"):
            use()


@pytest.mark.parametrize("keys", KEYS, ids=str)
def test_a_sweep_runs_no_code_that_only_a_trials_folder_names(theirs, keys):
    plant(theirs, keys)
    (trial,) = trials_of(SweepConfig(seeds=0, base=TINY | {"decisions": 1}))
    with pytest.raises(EuchreError, match="would run code"):
        _run_trial(trial, theirs)


@pytest.mark.parametrize("keys", [*KEYS, {"evaluation": {"against": [CODE]}}], ids=str)
def test_resuming_runs_no_code_that_only_a_copied_folder_names(theirs, keys):
    plant(theirs, keys)
    with pytest.raises(EuchreError, match="would run code"):
        resume(theirs)


def test_your_own_run_resumes_in_place_and_elsewhere_once_its_code_is_named(theirs):
    Path("mine.py").write_text("def reward(hands, paid): return paid")
    train("mine", 1, reward="mine.py:reward")
    resume("mine")
    resume(Path("mine").rename("moved"), reward="mine.py:reward")
    resume("moved")


def test_nothing_in_a_copied_folder_can_vouch_for_it(theirs):
    Path("mine.py").write_text("open('ran', 'w').close()\ndef reward(hands, paid): return paid")
    train("mine", 1, reward="mine.py:reward")
    Path("ran").unlink()
    copy = shutil.copytree("mine", Path("copy")).resolve()
    record = json.loads((copy / "run.json").read_text())
    (copy / "run.json").write_text(json.dumps(record | {"agent": str(copy), "folder": "copy"}))
    with pytest.raises(EuchreError, match="would run code"):
        resume("copy")


def test_a_folder_put_in_place_of_your_own_is_not_trusted(theirs):
    train("mine", 1)
    plant(Path("mine"), {"reward": "mine/code.py:name"})
    Path("mine/code.py").write_text("def name(hands, paid): return paid")
    resume("mine", reward="mine/code.py:name")
    shutil.copy(theirs / "code.py", "mine")
    with pytest.raises(EuchreError, match="would run code"):
        resume("mine")


@pytest.mark.parametrize("version", [2, 3])
def test_a_frozen_part_that_names_code_is_refused_wherever_it_is_read(theirs, version):
    plant(theirs, {"frozen": {"bidder": CODE}})
    header, tensors = read_tensors(file := theirs / "weights.safetensors", "weights", 99)
    frozen = {"frozen": {"role": "bidder", "part": {"name": "heuristic", "spec": CODE}}} if version == 3 else {}
    write_tensors(file, "weights", version, header | {"format": version} | frozen, tensors)
    for use in (
        partial(agents.load, theirs),
        partial(agents.load, "columbus:over=theirs"),
        partial(train, "mine", 1, init="theirs"),
        partial(train, "mine", 1, frozen={"opponents": "theirs"}),
    ):
        with pytest.raises(EuchreError, match="would run code"):
            use()


def test_a_worker_imports_nothing_from_the_working_folder(theirs):
    shutil.copy(theirs / "code.py", "pickle.py")
    assert list(run_jobs([partial(int, "7")], 1, 1, None)) == [(0, 7)]


def test_the_file_that_is_named_runs_and_not_a_compiled_one_beside_it(theirs):
    py_compile.compile(theirs / "code.py", invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)
    (theirs / "code.py").write_text("def name(situation): return situation.legal[0]")
    agents.load(CODE)


def test_a_link_in_a_run_folder_is_never_written_through(theirs):
    Path("precious").write_text("mine")
    for name in (".config.toml.part", ".checkpoint.safetensors.part", ".run.json.part"):
        (theirs / name).symlink_to(Path("precious").resolve())
    resume(theirs)
    assert Path("precious").read_text() == "mine"


def test_a_checkpoint_with_a_damaged_clock_is_refused(theirs):
    header, tensors = read_tensors(file := theirs / "checkpoint.safetensors", "checkpoint", 99)
    write_tensors(file, "checkpoint", header["format"], header | {"clock": {"decisions": "many"}}, tensors)
    with pytest.raises(EuchreError, match=r"checkpoint\.safetensors does not belong"):
        resume(theirs)

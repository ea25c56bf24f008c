"""A setting has an effect, or it is refused."""

import json
import math
import shutil

import pytest

from euchre_env import EuchreError, agents, experiments
from euchre_env.agents.training.config import TrainConfig, flattened
from euchre_env.agents.training.resolve import read_config, resolve
from euchre_env.experiments.common import jobs
from euchre_env.experiments.sweeps.trials import SweepConfig, trials_of

from support.commands import mistake
from support.paths import STORED
from support.tiny import TINY, resume, train, weights

DEFAULTS = flattened(TrainConfig().model_dump())
NUMBERS = [key for key, value in DEFAULTS.items() if isinstance(value, int | float)] + [
    "minutes",
    "decisions",
    "threads",
]
NET = "from torch import nn\nclass Net(nn.Linear):\n    def __init__(self, rules): super().__init__(31, 31)\n"
NET += "    def encode(self, view): return view.action_mask.astype('float32')\n"


@pytest.mark.parametrize(
    ("keys", "algorithm"),
    [
        ({"dmc.epsilon": 0.1}, "dmc"),
        ({"dmc.epsilon": 0.01}, "dmc"),
        ({"nfsp.epsilon": 0.1}, "nfsp"),
        ({"critic.hidden": 8, "dmc.epsilon": 0.1}, "dmc"),
        ({"format": 1, "vine.reach": 0.1}, "vine"),
    ],
    ids=str,
)
def test_an_algorithms_keys_select_it(keys, algorithm):
    assert resolve(read_config("quick"), keys).algorithm == algorithm


@pytest.mark.parametrize(
    ("config", "keys", "message"),
    [
        ("default", {"ppo.clip": 0.1}, "ppo.clip would have no effect: it belongs to ppo, and the algorithm is vine"),
        ("default", {"ppo.clip": 0.2}, "ppo.clip would have no effect"),
        ("ppo", {"vine.reach": 0.1}, "vine.reach would have no effect"),
        ("nfsp", {"critic.hidden": 8}, "belongs to ppo and dmc"),
        ("mmd", {"algorithm": "dmc"}, "ppo.magnet would have no effect"),
        (None, {"ppo.clip": 0.1, "dmc.epsilon": 0.1}, "no one algorithm reads all of dmc.epsilon, ppo.clip"),
        (None, {"ppo.pool_size": 4}, "pool_share is 0"),
        (None, {"ppo.pool_every": 4}, "pool_share is 0"),
        (None, {"ppo.entropy": 0.1, "frozen.player": "passer"}, "plays the cards"),
        (None, {"ppo.bidding_entropy": 0.1, "frozen.bidder": "passer"}, "frozen.bidder bids"),
        (None, {"ppo": {"entropy": 0, "bidding_entropy": 0, "entropy_decisions": 5}}, "no entropy bonus"),
        (None, {"vine.floor": 1, "vine.reach": 0.1}, "every action is rolled out"),
        (None, {"vine.endgame": 0.1, "frozen.player": "passer"}, "plays the cards"),
        (None, {"bidding_warm_up": 9, "frozen.bidder": "passer"}, "frozen.bidder bids"),
        ("ppo", {"bidding_warm_up": 9, "rules": "two-hand"}, "there are two seats"),
        (None, {"dmc.epsilon": 1, "dmc.temperature": 0.1}, "play is random"),
        (None, {"evaluation": {"against": [], "final_deals": 10}}, "against is empty"),
        (None, {"network": {"code": "net.py:Net", "features": "cards"}}, "in its own way"),
        (None, {"rules": ["standard", "standard:lone_march_points=8"]}, "not shown lone_march_points"),
        (None, {"rules": ["standard", "standard:target=5"]}, "not shown target"),
        (None, {"rules": ["standard", "standard:games_to_win=2"], "episode": "match"}, "not shown games_to_win"),
    ],
    ids=str,
)
def test_a_key_with_no_effect_is_refused(config, keys, message):
    with pytest.raises(EuchreError, match=message):
        resolve(read_config(config), keys)


def test_games_that_the_network_can_tell_apart_may_mix():
    assert len(resolve({"rules": ["standard", "standard:target=5"], "episode": "match"}).games) == 2
    assert len(resolve(read_config("champion")).games) == 14


def test_a_copy_of_the_defaults_serves_any_algorithm_until_anothers_key_is_changed():
    copy = read_config("default")
    assert resolve(copy, {"algorithm": "dmc"}).algorithm == "dmc"
    copy["ppo"]["clip"] = 0.1
    with pytest.raises(EuchreError, match=r"^ppo\.clip would have no effect[^;]*$"):
        resolve(copy)


@pytest.mark.parametrize("key", ["network.hidden", "optimizer.matrix_rate"])
def test_a_key_that_a_users_whole_network_ignores_is_refused(tmp_path, key):
    (tmp_path / "net.py").write_text(NET)
    keys = {"network.code": f"{tmp_path}/net.py:Net", "evaluation.against": [], "tables": 4, key: 1}
    with pytest.raises(EuchreError, match=f"{key} would have no effect"):
        agents.train(keys, out=tmp_path / "run", decisions=1)
    assert not (tmp_path / "run").exists()


def test_a_sweep_over_an_algorithms_key_selects_it_or_is_refused():
    grid = {"dmc.epsilon": [0.01, 0.1]}
    assert {trial.config.algorithm for trial in trials_of(SweepConfig(grid=grid))} == {"dmc"}
    with pytest.raises(EuchreError, match="would have no effect"):
        trials_of(SweepConfig(base={"algorithm": "ppo"}, grid=grid))


def test_a_released_config_with_an_ignored_key_and_a_huge_number_still_opens(tmp_path):
    folder = shutil.copytree(STORED / "format-2-dmc", tmp_path / "old")
    assert (
        read_config(folder / "config.toml")["ppo"]["clip"],
        resolve(read_config(folder / "config.toml")).algorithm,
    ) == (0.1, "dmc")
    resume(folder, decisions=900)
    agents.train(STORED / "format-2-dmc" / "config.toml", out=tmp_path / "new", decisions=900)
    agents.train(folder / "config.toml", out=tmp_path / "newer")
    assert weights(tmp_path / "new") == weights(tmp_path / "newer")


def test_a_released_sweep_with_an_ignored_key_still_goes_on(tmp_path, monkeypatch):
    monkeypatch.setattr(jobs, "_on_this_machine", lambda listed, *_: ((at, job()) for at, job in enumerate(listed)))
    base = TINY | {"decisions": 1, "critic.hidden": [4]}
    plan = {"format": 2, "seeds": [0], "base": base, "grid": {"algorithm": ["vine", "ppo"]}}
    (tmp_path / "sweep.json").write_text(json.dumps(plan))
    assert [row["error"] for row in experiments.sweep(plan, out=tmp_path, resume=True).rows()] == [None, None]


def test_a_best_response_refuses_keys_that_would_overrule_its_arguments(tmp_path):
    words = ["exploit", "passer", "--decisions=1", "--tables=4", "--evaluation.deals=2", "--deals=2", "--out", tmp_path]
    assert "the agent to exploit" in mistake(*words, "--frozen.opponents=random")
    assert "one setting" in mistake(*words, "--evaluation.final_deals=4")
    result = experiments.exploit(
        "passer", out=tmp_path, deals=2, decisions=1, tables=4, evaluation={"against": "random", "deals": 2}
    )
    assert (list(result.run.strength), result.gain.names[1]) == (["random", "passer"], "passer")


@pytest.mark.parametrize("key", NUMBERS)
def test_every_number_has_limits(key):
    needs = {"ppo.pool_share": 0.5} if key in ("ppo.pool_size", "ppo.pool_every") else {}
    for value in (1e300, 10**300, -1e300, math.inf, math.nan):
        with pytest.raises(EuchreError, match=key.rpartition(".")[2]):
            resolve(needs, {key: value})
    if not is_accepted(needs | {key: 0}):  # where 0 is fine, so is next to 0
        assert not is_accepted(needs | {key: 1e-300})


def is_accepted(keys):
    try:
        return bool(resolve(keys))
    except EuchreError:
        return False


@pytest.mark.slow
@pytest.mark.parametrize("key", [key for key in NUMBERS if isinstance(DEFAULTS[key], float)])
def test_a_run_at_a_keys_limits_ends_or_says_why(tmp_path, key):
    powers = [10.0**power for power in range(-300, 301) if is_accepted({key: 10.0**power})]
    for name, value in (("least", powers[0]), ("most", powers[-1])):
        try:
            ending = agents.train(TINY | {key: value}, out=tmp_path / name, decisions=800).done
        except EuchreError as error:
            ending = "training stopped" in str(error)
        assert ending == 1


def test_a_device_that_holds_no_data_is_refused(tmp_path):
    with pytest.raises(EuchreError, match="'meta' cannot be used"):
        train(tmp_path, device="meta")


def test_a_copy_of_an_earlier_default_config_may_choose_another_algorithm():
    copy = read_config("default") | {"vine": {"temperature": 0.1, "reach": 0.5, "floor": 0.01}, "algorithm": "ppo"}
    assert resolve(copy, {"frozen.bidder": "heuristic"}).algorithm == "ppo"

"""Whatever our parsers are given, they accept it or raise `EuchreError`, and quickly."""

import copy
import json
import os
import random
import shutil
import time
from pathlib import Path

import pytest

from euchre_env import PRESETS, BatchEnv, Deal, EuchreError, Rules, agents, records
from euchre_env.agents.nn.tensor_files import read_tensors, write_tensors
from euchre_env.agents.rulebased.pointcount import System
from euchre_env.agents.toml_files import read_toml, shipped
from euchre_env.agents.training.resolve import read_config, resolve
from euchre_env.cards import parse_cards
from euchre_env.experiments.sweeps.trials import SweepConfig, trials_of

from support.notation import HANDS, LONE_TRICKS, deal, game
from support.paths import STORED

PIECES = [*":+,=-_ .~/\\'\"[]{}#\n\t\0é♥²٣\udc80", "", "none", "nan", "inf", "1e999", "-1", "0", "9" * 5000, "true"]
VALUES = [None, True, False, -1, 0, 1, 2, 3, 7, 2**63, -(10**30), 10**400, 0.5, 1e308, float("inf"), float("nan")]
VALUES += ["", "x", "Jh", "R", "B", "Xx", "Ag", "Order", "Pass", "n", "s", "²", "\0", "~x", "x" * 5000]
VALUES += [
    [],
    {},
    [[]],
    [None],
    [0],
    [1, 1],
    ["x"],
    [{}],
    {"x": 1},
    {"self": 1},
    {"": {}},
    [-1e308, 1e308],
    [0, 10**400],
]


def garbled(text, rng):
    for _ in range(rng.randint(1, 3)):
        at, other = rng.randint(0, len(text)), rng.randint(0, len(text))
        text = text[:at] + rng.choice([rng.choice(PIECES), text[other:][:8]]) + text[at + rng.choice([0, 0, 1, 4]) :]
    return text


def places(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


def mutated(value, rng):
    """With a part or two removed, renamed, or replaced by an odd value or by another part."""
    value = copy.deepcopy(value)
    for _ in range(rng.randint(1, 2)):
        (holder, key), (other, its_key) = rng.choices(list(places(value)), k=2)
        match rng.randrange(6):
            case 0:
                del holder[key]
            case 1 if isinstance(key, str):
                holder[garbled(key, rng)] = holder.pop(key)
            case 2:
                holder[key] = copy.deepcopy(other[its_key])
            case _:
                holder[key] = copy.deepcopy(rng.choice(VALUES))
    return value


def saved(name, text):
    Path(name).write_bytes(text.encode(errors="surrogateescape"))
    return name


def cards(rng):
    parse_cards(garbled("Jh 10c, A♦ joker", rng))


def deals(rng):
    fields = mutated({"dealer": 3, "hands": [*HANDS[:3], HANDS[3].split()], "upcard": "Kh", "score": [9, 6]}, rng)
    BatchEnv(1).reset([Deal(*map(fields.get, ("dealer", "hands", "upcard", "score")))])


def rules_as_text(rng):
    options = f"{rng.choice(list(Rules.model_fields))}={rng.choice(VALUES)}"
    text = rng.choice([f"{rng.choice(PRESETS)}:{options}", garbled("standard:target=5,joker=true", rng)])
    rules = Rules.of(text)
    assert Rules.of(str(rules)) == rules


def rules_as_fields(rng):
    Rules.of(mutated(Rules.of(rng.choice(PRESETS)).model_dump(), rng))


def specs(rng):
    spec = rng.choice(["pimc:worlds=5+passer", "ismcts:exploration=0.5", "balanced", "./run:sample=true", "run+run"])
    agents.load(garbled(spec, rng))


def file_names(rng):
    rng.choice([read_config, records.read])(garbled(rng.choice(["quick", "~/a.toml", "run/config.toml"]), rng))


RECORD = game(
    deal(hands=HANDS, discard="Kd", callAnnotations={"0": ["?"]}),
    deal(tricks=LONE_TRICKS, isAlone=True),
    deal("Pass Pass Pass Pass s", "As Ts"),
    std=True,
    winning_score=10,
    min_rank=9,
    loner_march_score=4,
    defend_alone=False,
    joker=False,
)


def record_fields(rng):
    records.write(records.replay(saved("game.egn", json.dumps(mutated(RECORD, rng)))).record, "copy.egn", True)


def record_text(rng):
    records.replay(saved("game.egn", garbled(json.dumps(RECORD), rng)))


def config_fields(rng):
    resolve(mutated(read_config("default"), rng))


def config_text(rng):
    resolve(read_config(saved("my.toml", garbled(shipped()["default"].read_text(encoding="utf-8"), rng))))


def sweeps(rng):
    draws = {"ppo": {"clip": {"uniform": [0.1, 0.2]}, "entropy": {"log_uniform": [1, 2]}}, "tables": {"choice": [8]}}
    fields = {"seeds": [0], "seed": 1, "base": {"minutes": 1}, "grid": {"algorithm": ["dmc"]}, "random": draws}
    trials_of(SweepConfig(**mutated(fields, rng)))


def bidding_systems(rng):
    System(**mutated(read_toml("balanced", "system", "bidding"), rng)).agent()


def weights_headers(rng):
    header, tensors = read_tensors(STORED / "weights.safetensors", "weights", 1)
    header["rules"] = [{"seats": 4}]
    write_tensors("weights", "weights", 1, mutated(header, rng), tensors)
    agents.load("./weights")


PARSERS = [cards, deals, rules_as_text, rules_as_fields, specs, file_names, record_fields, record_text]
PARSERS += [config_fields, config_text, sweeps, bidding_systems, weights_headers]


@pytest.mark.parametrize("tries", [100, pytest.param(1500, marks=pytest.mark.slow)])
@pytest.mark.parametrize("parse", PARSERS)
def test_only_our_own_error_comes_out(parse, tries, tmp_path, monkeypatch):
    shutil.copytree(STORED, tmp_path / "run")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(os, "fsync", lambda _: None)
    faults = {}
    for seed in range(tries):
        try:
            parse(random.Random(seed))
        except EuchreError:
            pass
        except Exception as error:
            faults.setdefault(repr(error)[:60], seed)
    assert faults == {}


@pytest.mark.parametrize("piece", ["+", "a:+", ":", "passer+", ".:", "Jh ", "=,"])
def test_long_text_is_refused_quickly(piece):
    text, started = piece * (4000 // len(piece)) + "?", time.process_time()
    for parse in (agents.load, Rules.of, parse_cards, read_config):
        with pytest.raises(EuchreError):
            parse(text)
    assert time.process_time() - started < 1

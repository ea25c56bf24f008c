"""What must never change, hashed for each game: published results name a seed, and released weights read these bytes.

A new preset needs its own line in stored/golden.json. The failure prints it.
"""

import hashlib
import json

import numpy as np
import pytest

from euchre_env import PRESETS, BatchEnv, agents
from euchre_env.agents.nn.ranked_features import encode_ranked
from euchre_env.layout import OBSERVATION_VERSION

from support.paths import STORED
from support.playing import finish, scattered

HOUSE_RULES = ["standard:going_under=true", "standard:no_trump=true,low_trump=true", "standard:defend_alone=always"]


def deals(rules):
    for purpose in ("training", "tuning", "reporting"):
        batch = BatchEnv(1, rules, "match", seed=7, purpose=purpose)
        batch.reset(episodes=[123])
        for _ in range(2):
            yield from (batch.tables["deck"][0, : batch.rules.cards], batch.tables["dealer"])
            finish(batch)


def steps(rules):
    """Observations, in true and in relative suits, with the masks and the rewards."""
    for relative_suits in (False, True):
        batch = BatchEnv(16, rules, "match", relative_suits=relative_suits)
        step = batch.reset()
        for move in range(100):
            yield from (step.observation, step.action_mask, step.rewards)
            choices = (np.arange(16) * move // 3) % step.action_mask.sum(axis=1)
            step = batch.step((step.action_mask.cumsum(axis=1) > choices[:, None]).argmax(axis=1))


def ranked_features(rules):
    groups = ("ranked", "cards", "table", "order", "options", "score")
    features, mask, meaning = encode_ranked(scattered(rules, 64, episode="match").view(), groups)
    return features, mask, meaning[mask]


def heuristic_v1(rules):
    agent = agents.load("heuristic-v1", rules)
    batch = BatchEnv(32, rules, "match", seed=1, purpose="reporting", skip_forced=True, observations=False)
    batch.reset()
    for _ in range(200):
        yield (actions := agent.act(batch.view())).astype(np.uint8)
        batch.step(actions)


def hashes(rules):
    return {
        source.__name__: hashlib.sha256(b"".join(array.tobytes() for array in source(rules))).hexdigest()[:16]
        for source in (deals, steps, ranked_features, heuristic_v1)
    }


@pytest.mark.parametrize("rules", [*PRESETS, *HOUSE_RULES])
def test_a_game_is_dealt_observed_and_played_as_it_was_released(rules):
    found, pinned = hashes(rules), json.loads((STORED / "golden.json").read_bytes())
    assert (OBSERVATION_VERSION, found) == (1, pinned.get(rules)), f'"{rules}": {json.dumps(found)}'

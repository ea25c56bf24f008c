"""Pictures of the table."""

import numpy as np
import pytest

from euchre_env import PRESETS, agents
from euchre_env.picture import HEIGHT, WIDTH, render_picture

from support.playing import RARE_GAMES, play, reshuffled, scattered
from support.worked import DEAL


@pytest.mark.parametrize("rules", PRESETS + RARE_GAMES)
def test_a_picture_shows_only_what_its_seat_knows(rules):
    batch = scattered(rules, tables=3)
    twin = reshuffled(batch, np.random.default_rng(0))
    assert twin.tables.tobytes() != batch.tables.tobytes()
    pictures = [render_picture(batch.view(), row) for row in range(len(batch))]
    for row, picture in enumerate(pictures):
        assert (picture.shape, picture.dtype) == ((HEIGHT, WIDTH, 3), np.uint8)
        assert np.array_equal(render_picture(twin.view(reveal=True), row), picture)


def test_each_card_in_the_trick_looks_different():
    leads = [play("standard", DEAL, f"hearts partner 9d {card}")[0] for card in DEAL.hands[0]]
    middles = {render_picture(batch.view())[200:370, 280:520].tobytes() for batch in leads}
    assert len(middles) == len(leads)


def test_the_gymnasium_forms_draw_the_learners_side():
    env, envs = agents.OneSeatEnv(seat=1, render_mode="rgb_array"), agents.OneSeatVectorEnv(2, render_mode="rgb_array")
    env.reset(seed=0)
    envs.reset(seed=0)
    while not env.step(env.action_masks().argmax())[2]:
        pass
    assert np.array_equal(env.render(), render_picture(env.batch.view(seat=1)))
    assert np.array_equal(envs.render(), [render_picture(envs.batch.view(seat=0), row) for row in range(2)])

"""What the PettingZoo and Gymnasium environments share: spaces, checks of their arguments, and rendering."""

import operator
from collections.abc import Mapping
from numbers import Integral
from typing import Any, Literal

import numpy as np
from gymnasium import spaces

from euchre_env.errors import EuchreError, unknown
from euchre_env.layout import Layout
from euchre_env.render import render_text
from euchre_env.state.deal import Deal
from euchre_env.state.view import View
from euchre_env.util.types import Array

RenderMode = Literal["ansi", "human", "rgb_array"] | None
RENDER_MODES = ("ansi", "human", "rgb_array")
RENDER_FPS = 1


def feature_space(layout: Layout) -> spaces.Box:
    """Return the space of the observation vector."""
    high = np.concatenate([np.full(feature.width, feature.high, np.uint8) for feature in layout.features])
    return spaces.Box(0, high, dtype=np.uint8)


def masked_space(layout: Layout) -> spaces.Dict:
    """Return the space of ``{"observation", "action_mask"}`` dicts."""
    mask = spaces.Box(0, 1, (len(layout.action_names),), np.int8)
    return spaces.Dict(observation=feature_space(layout), action_mask=mask)


def as_action(action: Any) -> int:
    """Convert an action to an int. RL libraries also pass numpy scalars and 0-d arrays."""
    try:
        return operator.index(action)
    except TypeError:
        raise EuchreError(f"an action is an integer, an index into action_names; got {action!r}") from None


def batch_seed(seed: Any) -> int:
    """Validate a ``reset`` seed for `BatchEnv`. Seeds that Gymnasium draws have 128 bits, and are hashed to 64."""
    if isinstance(seed, bool) or not isinstance(seed, Integral) or int(seed) < 0:
        raise EuchreError(f"seed must be a whole number from 0 up, not {seed!r}")
    return int(seed) if int(seed) < 2**64 else int(np.random.SeedSequence(int(seed)).generate_state(1, np.uint64)[0])


def deals_in(options: Mapping[str, Any] | None) -> list[Deal] | None:
    """Return ``[options["deal"]]``, or None if there is no deal. PettingZoo requires other keys to be ignored."""
    if options is None:
        return None
    if not isinstance(options, Mapping):
        raise EuchreError(f"options must be a dict such as {{'deal': deal}}, not {type(options).__name__}")
    deal = options.get("deal")
    if not isinstance(deal, Deal | None):
        raise EuchreError(f"options['deal'] must be a Deal, not {deal!r}")
    return None if deal is None else [deal]


def checked_render_mode(mode: RenderMode) -> RenderMode:
    """Return ``mode``, or raise `EuchreError` if it is unknown."""
    if mode is not None and mode not in RENDER_MODES:
        raise unknown("render_mode", mode, RENDER_MODES)
    return mode


def rendered(view: View, mode: RenderMode) -> str | Array | None:
    """Render the first row of a view as text or as a picture. In ``human`` mode the text is printed instead."""
    if mode == "rgb_array":
        from euchre_env.picture import render_picture  # imported here, so that Pillow loads only when needed

        return render_picture(view)
    if mode == "human":
        print(render_text(view.situation()), end="\n\n")
    return render_text(view.situation()) if mode == "ansi" else None

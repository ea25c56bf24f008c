"""Finding the features of a hand on which a class's answer turns."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from euchre_env.agents.evaluation.intervals import Estimate, joint_confidence
from euchre_env.cards import JOKER, RANK_WORDS, RANKS, SUITS
from euchre_env.experiments.advice.playouts import Playouts
from euchre_env.experiments.hand_classes.features import BOWERS, features_of, strongest_suit
from euchre_env.experiments.hand_classes.members import Members
from euchre_env.experiments.report.rows import figures
from euchre_env.util.types import Array

_FEWEST_WORLDS = 30  # a kind of hand that is rarer than this is not shown


@dataclass(frozen=True)
class KindOfHand:
    """The hands of a class that have one value of a feature, such as two side aces, and their best option.

    Attributes
    ----------
    value
        The feature's value, in words.
    share
        Their share of the class.
    best
        The actions of their best option.
    points_gain, gain
        What that option gains over the one that is best for the whole class: in points, and in the measure that ranks
        the options. Both are exactly 0 if it is the same option.
    """

    value: str
    share: float
    best: tuple[str, ...]
    points_gain: Estimate
    gain: Estimate

    def to_dict(self) -> dict[str, Any]:
        """Return it as JSON values, with each estimate's interval under its name plus ``_ci95``."""
        gains = figures("points_gain", "points_gain_ci95", self.points_gain) | figures("gain", "gain_ci95", self.gain)
        return {"value": self.value, "share": self.share, "best": list(self.best)} | gains


def turning_points(played: Playouts, held: Members) -> dict[str, list[KindOfHand]]:
    """Return the features for some value of which another plan beats the class's best, the one that gains most first.

    Many comparisons are searched, so their intervals are widened until they all hold together 95% of the time.
    """
    parts = {
        feature: {value: played.among(rows) for value, rows in kinds.items() if len(rows) >= _FEWEST_WORLDS}
        for feature, kinds in _kinds(played, held).items()
    }
    parts = {feature: kinds for feature, kinds in parts.items() if len(kinds) > 1}
    usual, table = played.ranking()[0], played.equity
    confidence = joint_confidence(max(sum(map(len, parts.values())) * (len(played.plans) - 1), 1))
    found = {}
    for feature, kinds in parts.items():
        bests = {value: part.ranking()[0] for value, part in kinds.items()}
        rows = [
            KindOfHand(
                value,
                float(part.weights.sum() / played.weights.sum()),
                played.plans[bests[value]],
                part.estimate(bests[value], None, usual, confidence),
                part.estimate(bests[value], table, usual, confidence),
            )
            for value, part in kinds.items()
        ]
        if any(row.gain.low > 0 for row in rows):
            found[feature] = rows
    return dict(sorted(found.items(), key=lambda item: -sum(row.share * row.gain.mean for row in item[1])))


def _kinds(played: Playouts, held: Members) -> dict[str, dict[str, Array]]:
    """Return the worlds that have each value of each feature."""
    rules, names = played.seen.rules, played.worlds.action_names
    counted, numbers = features_of(rules, held.hands, _trumps(played, held)), [str(n) for n in range(rules.cards)]
    features = {
        "trumps": (counted.trumps, numbers),
        "bowers": (counted.bowers, BOWERS),
        "ace of trumps": (counted.trump_ace, ("no", "yes")),
        "side aces": (counted.side_aces, numbers),
        "side suits": (counted.side_suits, numbers),
    }
    if played.seen.upcard not in (None, JOKER):
        features["upcard"] = (played.worlds.upcard // 4 + RANKS.index(names[0][0]), RANK_WORDS)
    return {
        feature: {labels[value]: np.flatnonzero(values == value) for value in np.unique(values).tolist()}
        for feature, (values, labels) in features.items()
    }


def _trumps(played: Playouts, held: Members) -> Array:
    """Return the suit that counts as trump in each world: the one made, the best plan's call, or the strongest held."""
    worlds, first_suit = played.worlds, played.worlds.action_names.index(SUITS[0])
    for suits in (worlds.trump, *(played.actions[plan, :, 0] - first_suit for plan in played.ranking())):
        if ((suits >= 0) & (suits < len(SUITS))).all():
            return np.asarray(suits)
    return strongest_suit(worlds.rules, held.hands, np.tile(np.arange(len(SUITS)), (len(worlds), 1)))

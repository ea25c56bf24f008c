"""`AllHands`: an agent's call with every hand in one position, and those hands sorted into groups."""

import math
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.playout import play_out
from euchre_env.agents.rulebased.pointcount import require_countable
from euchre_env.cards import CONTRACTS, JOKER, SUITS, card_names
from euchre_env.envs.batch import BatchEnv
from euchre_env.envs.replay import make_moves
from euchre_env.errors import EuchreError
from euchre_env.experiments.advice.plans import NO_ACTION
from euchre_env.experiments.common.positions import ME, Score, WrittenPosition, position
from euchre_env.experiments.hand_classes.features import BOWERS, GREENS, NEXT, features_of
from euchre_env.experiments.hand_classes.members import Members
from euchre_env.experiments.hand_classes.worlds import dealt_with
from euchre_env.rules.definition import Rules
from euchre_env.util.types import Array, Progress

MAX_HANDS = 250_000
_AT_ONCE = 4096


class HandGroup(NamedTuple):
    """Hands that are alike for one call, as rows of `AllHands.held`, each with the suit that it would call."""

    record: dict[str, Any]  # what they have in common, their number, and the shares that call and go alone
    rows: Array
    suits: Array


class AllHands(NamedTuple):
    """Every hand that the bidder could hold, and what the agent does with each."""

    start: WrittenPosition
    held: Members
    calls: Array  # as `Chart.calls`

    def groups(self, features: tuple[str, ...]) -> list[HandGroup]:
        """Group the hands by the suit to call, and by these fields of `HandFeatures`, as for `Chart.groups`."""
        batch, (call, alone, _) = self.start.batch, self.calls.T
        names, turned = batch.action_names, int(batch.upcard[0]) & 3
        second_round = {"green": [turned ^ each for each in GREENS], "next": [turned ^ NEXT]}
        calls_nothing, found = ~np.isin(names, CONTRACTS)[call], []
        for kind, suits in ({SUITS[turned]: [turned]} if batch.in_phase("order")[0] else second_round).items():
            calls_it = call[:, None] == [names.index(SUITS[suit]) for suit in suits]
            rows, which = np.nonzero(calls_it | calls_nothing[:, None])
            trumps, called = np.array(suits)[which], calls_it[rows, which]
            counted = features_of(batch.rules, self.held.hands[rows], trumps)._asdict()
            keys, numbers = np.unique(
                np.column_stack([counted[name] for name in features]), return_inverse=True, axis=0
            )
            for number, key in enumerate(keys.tolist()):
                inside, record = numbers == number, {"suit": kind, **dict(zip(features, key, strict=True))}
                record |= {
                    "bowers": BOWERS[record["bowers"]],
                    "hands": int(inside.sum()),
                    "call": float(called[inside].mean()),
                    "alone": float((called[inside] & (alone[rows[inside]] == names.index("alone"))).mean()),
                }
                found.append(HandGroup(record, rows[inside], trumps[inside]))
        return found


def chart_position(up: str, seat: str, score: Score | None, round: int, rules: Rules, seed: int) -> WrittenPosition:
    """Return the position with any hand, after checking that this game and upcard can be charted."""
    require_countable(rules, "a chart")
    if up == JOKER:
        raise EuchreError("a joker upcard has no chart: the dealer then names trump before looking at any cards")
    others = [name for name in card_names(rules.deck, rules.joker) if name != up]
    if (hands := math.comb(len(others), rules.hand_size)) > MAX_HANDS:
        raise EuchreError(f"{rules} has {hands:,} hands, and a chart holds at most {MAX_HANDS:,}")
    return position(others[: rules.hand_size], up, seat, score, None, round, rules, seed, name_hand=False)


def all_hands(start: WrittenPosition, agent: Agent, progress: Progress) -> AllHands:
    """Ask the agent for its call with every hand."""
    batch, rules, random = start.batch, agent.rules, np.random.default_rng(0)  # the other cards change no call
    hands = np.array(list(combinations(np.delete(np.arange(rules.cards), batch.upcard[0]).tolist(), rules.hand_size)))
    held, calls = Members(hands, batch.upcard.repeat(len(hands))), np.empty((len(hands), 3), np.int64)
    for rows in np.split(np.arange(len(hands)), range(_AT_ONCE, len(hands), _AT_ONCE)):
        dealt = dealt_with(batch, held.at(rows), random)
        dealt.vary_randomness(rows)
        make_moves(dealt, batch.history().actions[0, : batch.moves_made[0]])
        calls[rows] = _calls(dealt, agent)
        progress((rows[-1] + 1) / len(hands))
    return AllHands(start, held, calls)


def _calls(batch: BatchEnv, agent: Agent) -> Array:
    """Return the rows of `Chart.calls`: the mover's bid, and the lone call and the discard that follow it."""
    calls, moves_before = np.full((len(batch), 3), NO_ACTION), batch.moves_made[0]

    def is_settled(tables: BatchEnv) -> Array:
        return np.asarray((tables.moves_made > moves_before) & ~tables.in_phase("alone", "discard"))

    for turn in play_out(batch, agent, until=is_settled):
        column = np.select([turn.view.in_phase("alone"), turn.view.in_phase("discard")], [1, 2], 0)
        mine = turn.view.player == ME
        calls[turn.rows[mine], column[mine]] = turn.actions[mine]
    return calls

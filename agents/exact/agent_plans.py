"""Turning an agent into plans, by asking it about every information set that its own play can reach."""

from typing import NamedTuple

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.game_tree.holdings import stack_deck
from euchre_env.agents.game_tree.records import DEALER, EMPTY_SEQUENCE, Index, Subgame
from euchre_env.engine.bitsets import has
from euchre_env.engine.dealing import start_hand
from euchre_env.engine.encode.relative_suits import relabel_actions, true_action
from euchre_env.engine.jit.decorators import Small, Word, kernel, record_dtype
from euchre_env.engine.jit.intrinsics import lowest
from euchre_env.engine.moves import make_move
from euchre_env.engine.rng import derive, seed_key
from euchre_env.engine.table import HIDDEN, NONE, TABLE
from euchre_env.engine.visibility import conceal
from euchre_env.errors import EuchreError
from euchre_env.render import render_text
from euchre_env.state.view import View
from euchre_env.util.types import Array

_ROWS_PER_CALL = 8192
_SUM_TOLERANCE = 0.02  # how far from 1 probabilities may sum; enough for a network in half precision
_REPEAT_TOLERANCE = 1e-5  # how much a probability may change when the agent is asked again


class Decisions(NamedTuple):
    """All the decisions of one role in a subgame. Each arises in ``frames`` frames, with the dealer in either seat."""

    subgame: Subgame
    role: int
    frames: int


class AskedInfoset:
    """An information set, in one frame and with the dealer in one seat."""

    legal: Word  # kept apart from the view, to which an agent could write
    node: Index
    infoset: Index
    frame: Small
    dealer: Small


def exact_plans(agent: Agent, decisions: Decisions) -> Array:
    """Return the agent's `agent_plans`, or raise `EuchreError` if they change when it is asked with other nonces."""
    plans = agent_plans(agent, decisions, seed_key(0, "nonces"))
    # Each of the dealer's seats has its own nonces, so an agent that treats the two alike has already repeated itself.
    if not (agent.repeatable or _alike(plans[:, 0], plans[:, 1])) and not _alike(
        plans, agent_plans(agent, decisions, seed_key(1, "nonces"))
    ):
        raise EuchreError(
            f"{agent.name} chooses at random without giving the probabilities, so its exploitability cannot be exact. "
            "Give it a method probabilities(view), or estimate from above with --draws."
        )
    return plans


def _alike(plans: Array, others: Array) -> bool:
    return all(np.abs(one - other).max() <= _REPEAT_TOLERANCE for one, other in zip(plans, others, strict=True))


def sampled_plans(agent: Agent, decisions: Decisions, draws: int, seed: int) -> Array:
    """Return the mean of the agent's `agent_plans` over several draws of the nonces."""
    keys = (seed_key(seed, f"nonces of upcard {decisions.subgame.upcard} in draw {draw}") for draw in range(draws))
    return np.asarray(sum(agent_plans(agent, decisions, key) for key in keys) / draws)


def agent_plans(agent: Agent, decisions: Decisions, key: int) -> Array:
    """Return the agent's plans, by frame and the dealer's seat. Each holding keeps one nonce, drawn from ``key``."""
    subgame, role, frames = decisions
    plans = np.zeros((frames, 2, subgame.sequences[role]))
    plans[:, :, EMPTY_SEQUENCE] = 1
    room = np.zeros(_ROWS_PER_CALL, record_dtype(AskedInfoset))
    # Going by the number of moves made, an information set's parent is always asked about before it.
    for moves in range(subgame.nodes["moves"].max() + 1):
        nodes = np.flatnonzero((subgame.nodes["mover"] == role) & (subgame.nodes["moves"] == moves))
        place = np.zeros(2, np.int64)
        while len(questions := room[: _next_questions(decisions, nodes, place, plans, room)]):
            seats = questions["dealer"].astype(np.int64) ^ (role != DEALER)
            view = View(agent.rules, np.zeros(len(questions), TABLE), seats, revealed=False)
            _write_views(agent.games, decisions, key, questions, view.tables)
            if (row := _extend_plans(agent.games, decisions, questions, _ask(agent, view), plans)) != NONE:
                raise EuchreError(
                    f"{agent.name} gave probabilities that are not a distribution over the legal actions here:\n"
                    f"{render_text(view.situation(row))}"
                )
    return plans


def _ask(agent: Agent, view: View) -> Array:
    if agent.is_network and agent.sampled:
        from euchre_env.agents.exact.networks import probabilities_without_repeats  # imports torch

        chances = probabilities_without_repeats(agent, view)
    else:
        chances = agent.probabilities(view)
    if np.shape(chances) != (shape := (len(view), len(view.action_names))):
        raise EuchreError(f"{agent.name} must give probabilities of shape {shape}, not {np.shape(chances)}")
    return np.require(chances, np.float32, ("C", "A", "W"))


@kernel
def _next_questions(decisions: Decisions, nodes: Array, place: Array, plans: Array, questions: Array) -> int:
    """Fill ``questions`` with those that the plans reach at these nodes, and return how many were written.

    ``place`` is where the next call goes on: an index into ``nodes``, and a count of that node's information sets.
    """
    found, infosets = 0, decisions.subgame.infosets[decisions.role]
    while place[0] < len(nodes) and found + 2 * decisions.frames <= len(questions):
        node = decisions.subgame.nodes[nodes[place[0]]]
        infoset = node.start + place[1]
        if infoset == node.stop:
            place[0], place[1] = place[0] + 1, 0
            continue
        place[1] += 1
        for frame in range(decisions.frames):
            for dealer in range(2):
                if plans[frame, dealer, infosets[infoset].parent] > 0:
                    asked = questions[found]
                    asked.node, asked.infoset, asked.frame, asked.dealer = nodes[place[0]], infoset, frame, dealer
                    found += 1
    return found


@kernel
def _write_views(games: Array, decisions: Decisions, key: int, questions: Array, tables: Array) -> None:
    """Deal each question's holding, replay its history in the engine, and erase what the mover cannot know."""
    game, subgame = games[0], decisions.subgame
    for row, asked in enumerate(questions):
        table, node, infoset = tables[row], subgame.nodes[asked.node], subgame.infosets[decisions.role][asked.infoset]
        holding = subgame.holdings[infoset.holding]
        stack_deck(game, table, holding, subgame.upcard, asked.frame)
        start_hand(game, table, asked.dealer)
        word = derive(derive(key, 2 * asked.frame + asked.dealer), holding.packet or holding.dealt)
        table.nonce, table.episode_nonce = word & 0xFFFF_FFFF, word >> 32 & 0xFFFF_FFFF
        for action in node.history[: node.moves]:
            if action != HIDDEN:
                make_move(game, table, true_action(game, action, asked.frame))
            elif decisions.role == DEALER:
                make_move(game, table, true_action(game, infoset.discard, asked.frame))
            else:  # the opponent's discard, which is erased below
                make_move(game, table, lowest(table.legal))
        conceal(game, table, table.player)
        asked.legal = table.legal


@kernel
def _extend_plans(games: Array, decisions: Decisions, questions: Array, chances: Array, plans: Array) -> int:
    """Write the plans' entries for these questions. Return the first row with invalid chances, or NONE."""
    game = games[0]
    for row, asked in enumerate(questions):
        total = on_legal = 0.0
        for action in range(game.actions):
            total += abs(chances[row, action])
            on_legal += chances[row, action] * has(asked.legal, action)
        if not (abs(on_legal - 1) <= _SUM_TOLERANCE and total - on_legal <= _REPEAT_TOLERANCE):
            return row
        infoset, plan = decisions.subgame.infosets[decisions.role][asked.infoset], plans[asked.frame, asked.dealer]
        actions = relabel_actions(game, asked.legal, asked.frame)  # as the subgame names them
        for sequence in range(infoset.first, infoset.first + infoset.actions):
            chance = chances[row, true_action(game, lowest(actions), asked.frame)]
            plan[sequence] = plan[infoset.parent] * chance / on_legal
            actions &= actions - 1
    return NONE

"""Agents with memory that check, each time they are called, that they were given the right one."""

import numpy as np

from euchre_env import agents
from euchre_env.state.view import view_of

FIELDS = [("owner", "i8", 2), ("hands", "i8"), ("moves", "i8"), ("digest", "u8")]


class Witness(agents.Agent):
    """Remembers whose memory it is, the hands and the moves that it has seen, and a hash of everything in them.

    It plays by that hash, so any fault in a memory changes the game.
    """

    def __init__(self, log=None):
        self.log = log

    def initial_memory(self, n):
        memory = np.zeros(n, FIELDS)
        memory["owner"] = -1
        return memory

    def act(self, view, memory):
        assert (view.player == view.seat).all()
        memory = self._seen(view, memory)
        memory["moves"] += 1
        order = (memory["digest"][:, None] >> np.uint64(20)) * np.arange(1, 1 + len(view.action_names), dtype="u8") % 97
        return ((1 + order) * view.action_mask).argmax(axis=1), memory

    def hand_over(self, view, memory):
        assert view.in_phase("over").all()
        memory = self._seen(view, memory)
        memory["hands"] += 1
        memory["moves"] = 0
        if self.log is not None:
            self.log += memory.tolist()
        return memory

    def _seen(self, view, memory):
        assert not view.revealed
        owner = np.column_stack([view.tables["episode_nonce"], view.seat])
        fresh = memory["owner"][:, 0] < 0
        assert (memory["owner"][~fresh, 1] == view.seat[~fresh]).all(), "another seat's memory"
        assert self.across_worlds or (memory["owner"] == owner)[~fresh].all(), "another episode's memory"
        assert (memory["hands"] == view.tables["hand_number"]).all(), "a hand was missed"
        seats, actions = view.history()
        assert (memory["moves"] == ((seats == view.seat[:, None]) & (actions >= 0)).sum(axis=1)).all(), "a move missed"
        memory, seen = memory.copy(), np.hstack([view.observation(), view.action_mask]).astype("u8")
        memory["owner"] = owner
        weights = np.random.default_rng(0).integers(2**62, size=seen.shape[1], dtype="u8")
        memory["digest"] = memory["digest"] * np.uint64(1_000_003) + seen @ weights
        return memory

    across_worlds = False


class WitnessInWorlds(Witness):
    """For sampled worlds, each of which has an episode nonce of its own."""

    across_worlds = True


def play_by_hand(batch, agent, stop=lambda batch: False):
    """The reference: ask the agent at every move of a batch that skips none, and return the memories at the end."""
    seats = batch.rules.seats
    memory = agent.initial_memory(len(batch) * seats).reshape(len(batch), seats)
    at_deal = memory.copy()
    while batch.running.any() and not stop(batch):
        rows, actions = np.flatnonzero(batch.running), np.zeros(len(batch), int)
        movers = batch.player[rows]
        actions[rows], memory[rows, movers] = agent.act(batch.view(rows=rows), memory[rows, movers])
        if len(over := np.flatnonzero(batch.step(actions).hand_over)):
            for seat in range(seats):
                seen = view_of(batch.rules, batch.ended, np.full(len(over), seat), over)
                memory[over, seat] = agent.hand_over(seen, memory[over, seat])
            at_deal[over] = memory[over]
    return memory, at_deal

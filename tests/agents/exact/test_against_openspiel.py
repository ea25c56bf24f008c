"""Our best responses and game values beside OpenSpiel's, on games of a few cards."""

import zlib

import numpy as np
import pytest

from euchre_env import agents
from euchre_env.agents.exact.agent_plans import Decisions, agent_plans
from euchre_env.agents.exact.cfr import Cfr
from euchre_env.agents.exact.small_games import SmallGame
from euchre_env.agents.game_tree.records import DEALER, ROLES
from euchre_env.agents.game_tree.sequence_form import best_response
from euchre_env.engine.table import HAND_BYTES

pyspiel = pytest.importorskip("pyspiel")

SIX = "Js Ac Tc Ah Jd Kd"
GAMES = [
    SmallGame("tiny", "Qc", f"{SIX} Ks"),
    SmallGame("mini", "Jc", f"{SIX} Ks"),
    SmallGame("tiny:stick_the_dealer=true,no_trump=true,low_trump=true", "Qc", SIX),
    SmallGame("tiny:dealer_needs_trump=true,may_discard_upcard=true,trump_lead=true", "Kc", SIX),
    SmallGame("tiny:loners=true,euchred_loner_points=3,countdown=true", "Qc", SIX),
    SmallGame("tiny:loners=true,discard_before_alone=true,march_points=3", "Qc", SIX),
    SmallGame("tiny:joker=true", "Qc", "Jk Js Ac Ah Jd Kd"),
    SmallGame("tiny:joker=true,may_discard_upcard=true", "Jk", SIX),
    SmallGame("tiny:deck=48", "Qc", "Qc Js Js Ah Ah 9h"),
    SmallGame("mini:deck=48,duplicate_wins=second,may_discard_upcard=true", "Qc", "Qc Js Js Ah Ah 9h"),
    SmallGame("tiny:bidding=call", None, SIX),
    SmallGame("tiny:bidding=auction,no_trump=true", None, "Js Ac Tc Ah Jd"),
    SmallGame("tiny:bidding=forced,first_packet=1", None, SIX),
    SmallGame("mini:bidding=forced,first_packet=2,march_tricks=2", None, SIX),
]


def openspiel_policy(agent, efg):
    """OpenSpiel's game, and an agent's probabilities as its tabular policy."""
    game, chances = pyspiel.load_efg_game(efg.text), agent.probabilities(efg.views).astype(float)
    policy, states = {}, [game.new_initial_state()]
    while states:
        state = states.pop()
        states += [state.child(action) for action in state.legal_actions()]
        if state.current_player() >= 0 and (name := state.information_state_string()) not in policy:
            row = chances[int(name.rpartition("-")[2])]
            policy[name] = [
                (action, row[agent.action_names.index(state.action_to_string(action))] / row.sum())
                for action in state.legal_actions()
            ]
    return game, policy


class Quirky:
    """It has no symmetry: its probabilities, some of them 0, are a hash of all that its view has of the hand."""

    def probabilities(self, view):
        records = view.tables.view(np.uint8).reshape(len(view), -1)[:, :HAND_BYTES]
        hashes = np.array([zlib.crc32(record) for record in records], np.uint64)
        weights = (hashes[:, None] * np.arange(1, 2 * len(view.action_names), 2, dtype=np.uint64) >> 13) % 4
        weights = weights * view.action_mask
        weights = np.where(weights.any(axis=1, keepdims=True), weights, view.action_mask)
        return weights / weights.sum(axis=1, keepdims=True)

    def act(self, view):
        raise AssertionError("only its probabilities are needed")


@pytest.mark.parametrize("number", range(len(GAMES)), ids=[f"{game.rules} {game.upcard}" for game in GAMES])
def test_a_best_response_is_worth_what_openspiels_is(number):
    game = GAMES[number]
    dealer, frame = number % 2, (number + 1) % 4 if game.upcard not in (None, "Jk") else 0
    agent, subgame = agents.load(Quirky(), game.rules), game.subgame()
    theirs, policy = openspiel_policy(agent, game.efg(dealer, frame))
    ours = []
    for role in ROLES:
        plans = agent_plans(agent, Decisions(subgame, 1 - role, frame + 1), key=0)
        ours.append(best_response(subgame, role, plans[frame, dealer])[0])
        response = pyspiel.TabularBestResponse(theirs, dealer if role == DEALER else 1 - dealer, policy)
        assert ours[-1] == pytest.approx(response.value_from_state(theirs.new_initial_state()), abs=1e-9)
    assert np.mean(ours) == pytest.approx(pyspiel.exploitability(theirs, policy), abs=1e-9)


@pytest.mark.parametrize(
    "game",
    [
        SmallGame("tiny", "Qc", "Js Tc Ah Jd Kd"),
        SmallGame("tiny:bidding=forced,first_packet=1", None, "Js Ac Ah Jd Kd"),
        pytest.param(GAMES[0], marks=pytest.mark.slow),
        pytest.param(SmallGame("mini", "Jc", SIX), marks=pytest.mark.slow),
    ],
    ids=lambda game: f"{game.rules} {game.pack}",
)
def test_the_games_value_is_what_openspiels_cfr_finds(game):
    efg = pyspiel.load_efg_game(game.efg(dealer=1).text)
    theirs, ours = pyspiel.CFRPlusSolver(efg), Cfr([game.subgame()], [1], threads=1)
    for _ in range(300):
        theirs.evaluate_and_update_policy()
    assert pyspiel.exploitability(efg, theirs.average_policy()) < 5e-4
    their_value = pyspiel.expected_returns(efg.new_initial_state(), theirs.average_policy(), -1, True)[1]
    ours.run_to(300)
    value, (low, high) = ours.dealer_values()
    assert value == pytest.approx(their_value, abs=1e-3)
    assert low - 1e-9 <= value <= high + 1e-9 < low + 1e-3

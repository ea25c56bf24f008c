"""The solver against minimax that knows nothing but the engine's `make_move`."""

import numpy as np
import pytest

from euchre_env import PRESETS, BatchEnv, Deal, Rules, agents
from euchre_env.agents.solver import solve as solver
from euchre_env.agents.solver.supported_rules import KNOWN_OPTIONS
from euchre_env.engine.jit.decorators import kernel
from euchre_env.engine.jit.intrinsics import copy_record, lowest
from euchre_env.engine.moves import make_move
from euchre_env.engine.scoring import hand_reward
from euchre_env.engine.table import MAX_MOVES, OVER, PLAY, TABLE
from euchre_env.errors import EuchreError
from euchre_env.layout import PHASES
from euchre_env.rules.options import allowed_values, option

from support.playing import play, positions, random_actions

TWO_SIDED = [name for name in PRESETS if Rules.preset(name).teams == "fixed"]
HOUSE_RULES = [
    "standard:hand_size=3",
    "standard:hand_size=2,no_trump=true,low_trump=true,may_discard_upcard=true",
    "standard:hand_size=3,loner_lead=loner_left,defend_alone=always,euchred_loner_points=3",
    "standard:hand_size=4,made_points=5,march_points=0,lone_march_points=1,euchre_points=0",
    "standard:deck=20,hand_size=4,going_under=true,under_repeated=true,under_queens=true",
    "standard:no_trump=true,low_trump=true,trump_lead=true",
    "columbus:hand_size=3,defend_alone=vs_loner",
    "standard:deck=28,hand_size=3,defend_alone=always,lone_defender_points=1",
    "standard:alone_must_march=true",
    "standard:hand_size=3,alone_must_march=true,defend_alone=vs_loner,euchred_loner_points=3",
    "michigan:hand_size=2",
    "canadian:hand_size=2",
    "british:hand_size=2,deck=20",
    "openspiel:hand_size=2,allow_lone_defender=true",
    "two-hand:deck=20,hand_size=8,going_under=true",
    "two-hand:hand_size=4,bidding=auction,no_trump=true,min_bid=2",
    "two-hand:hand_size=7,march_tricks=6,made_points=3,march_points=1,loners=true",
    "two-hand:deck=48,hand_size=6,duplicate_wins=second",
    "two-hand-call:low_trump=true,made_points=4,trump_lead=true",
    "six-hand:hand_size=2,defend_alone=always",
    "six-hand:duplicate_wins=second,no_trump=true",
    "six-hand:seats=4,hand_size=3",
    "six-hand:seats=4,hand_size=3,duplicate_wins=second",
    "saarland-20:hand_size=3,first_packet=1",
    "hunsrueck:hand_size=2",
]


@kernel
def _minimax(games, line, untried, best, prune, budget):
    """Seat 0's reward at ``line[0]``, or NaN if that takes more than ``budget`` moves."""
    game, depth = games[0], 0
    for _ in range(budget):
        if line[depth].phase != OVER:
            untried[depth], best[depth] = line[depth].legal, np.inf if line[depth].player % 2 else -np.inf
        else:
            value = hand_reward(game, line[depth], 0)
            while True:
                if depth == 0:
                    return value
                depth -= 1
                side = line[depth].player % 2
                value = best[depth] = min(best[depth], value) if side else max(best[depth], value)
                for above in range(depth if prune else 0):
                    if line[above].player % 2 != side and (value <= best[above] if side else value >= best[above]):
                        untried[depth] = 0
                if untried[depth]:
                    break
        copy_record(line[depth + 1], line[depth])
        make_move(game, line[depth + 1], lowest(untried[depth]))
        untried[depth] &= untried[depth] - 1
        depth += 1
    return np.nan


def minimax_actions(table, prune, budget):
    """Seat 0's reward after each action at a batch of one table, or None if its tree is too large."""
    line, untried, best = np.zeros(MAX_MOVES, TABLE), np.zeros(MAX_MOVES, np.int64), np.zeros(MAX_MOVES)
    rewards = np.full(len(table.action_names), np.nan)
    for action in np.flatnonzero(table.observe().action_mask[0]):
        after = table[0]
        after.step([action])
        line[0] = after.tables[0]
        rewards[action] = _minimax(table.games, line, untried, best, prune, budget)
        if np.isnan(rewards[action]):
            return None
    return rewards


def check_hands(rules, wanted, budget, prune=False):
    """Check random hands from their last choice backwards, while minimax can. Returns the tables checked."""
    rng, checked = np.random.default_rng(1), []
    batch = BatchEnv(1, rules, autoreset=False, seed=1, observations=False)
    while len(checked) < wanted:
        step, hand = batch.reset(), []
        while not step.terminated[0]:
            if step.action_mask.sum() > 1:
                hand.append(batch[0])
            mask = step.action_mask.copy()
            if mask[0, batch.action_names.index("pass")] and rng.random() < 0.4:  # or few reach the second round
                mask[0] = np.array(batch.action_names) == "pass"
            step = batch.step(random_actions(mask, rng))
        for table in reversed(hand):
            if (expected := minimax_actions(table, prune, budget)) is None:
                break
            sign = (-1) ** int(table.tables["player"][0])
            np.testing.assert_array_equal(agents.solve_actions(table)[0], sign * expected)
            value = sign * np.nanmax(sign * expected)
            assert agents.solve(table)[0].tolist() == [value, -value] * (batch.rules.seats // 2)
            checked.append(table.tables)
    return np.concatenate(checked)


@pytest.mark.parametrize("rules", TWO_SIDED + HOUSE_RULES)
def test_it_equals_minimax(rules):
    check_hands(rules, 30, budget=10_000)


@pytest.mark.parametrize("rules", TWO_SIDED + HOUSE_RULES)
def test_it_equals_alpha_beta_earlier_in_the_hand(rules):
    check_hands(rules, 25, budget=100_000, prune=True)


@pytest.mark.slow
def test_it_equals_minimax_on_ten_thousand_positions_of_the_presets_and_more_with_house_rules():
    presets = np.concatenate([check_hands(rules, 750, budget=100_000) for rules in TWO_SIDED])
    tables = np.concatenate([presets, *(check_hands(rules, 300, budget=100_000) for rules in HOUSE_RULES)])
    assert len(presets) >= 10_000
    assert min(presets["alone"].sum(), (presets["in_trick"] > 0).sum(), (tables["phase"] != PLAY).sum()) > 1000
    assert (tables["lone_defender"] >= 0).any()
    assert ((tables["phase"] == PLAY) & (tables["pending"] != 0)).any(), "a lead before the Brownstown discard"
    assert {PHASES[phase] for phase in tables["phase"]} >= {"order", "name", "alone", "discard", "defend", "auction"}


@pytest.mark.slow
@pytest.mark.parametrize("rules", [*TWO_SIDED, "standard:going_under=true"])
def test_it_equals_alpha_beta_on_whole_hands(rules):
    check_hands(rules, 100, budget=5_000_000, prune=True)


@pytest.mark.parametrize("rules", [*TWO_SIDED, "standard:going_under=true,under_repeated=true"])
def test_each_action_is_worth_the_position_that_it_leads_to(rules):
    """This reaches the first bid of the long games, which minimax cannot."""
    rng, batch = np.random.default_rng(2), BatchEnv(4, rules, autoreset=False, seed=2)
    step, rows = batch.reset(), np.arange(4)
    while (running := ~step.terminated).any():
        rewards, movers = agents.solve_actions(batch), step.player
        assert (np.isnan(rewards) == ~step.action_mask).all()
        assert (np.nanmax(rewards[running], axis=1) == agents.solve(batch)[rows, movers][running]).all()
        step = batch.step(actions := random_actions(step.action_mask, rng))
        assert (rewards[rows, actions] == agents.solve(batch)[rows, movers])[running].all()


def test_a_lay_down_loner():
    hands = ["Jh Jd Ah Kh Qh", "9c Tc Jc Qc Kc", "9s Ts Js Qs Ks", "9d Td Qd Kd Ad"]
    batch, _ = play("standard", Deal(dealer=3, hands=hands, upcard="9h"), "hearts")
    assert agents.solve(batch).tolist() == [[4, -4, 4, -4]]
    rewards = dict(zip(batch.action_names, agents.solve_actions(batch)[0], strict=True))
    assert {name: reward for name, reward in rewards.items() if not np.isnan(reward)} == {"alone": 4, "partner": 2}


@pytest.mark.parametrize(("rules", "alone"), [("standard", 1), ("standard:alone_must_march=true", -2)])
def test_a_loner_that_must_lose_one_trick(rules, alone):
    hands = ["Jd Ah Kh Qh Th", "Jh Tc Jc Qc Kc", "9s Ts Js Qs Ks", "9d Td Qd Kd Ad"]
    batch, _ = play(rules, Deal(dealer=3, hands=hands, upcard="9h"), "hearts")
    rewards = agents.solve_actions(batch)[0]
    assert [rewards[batch.action_names.index(name)] for name in ("alone", "partner")] == [alone, 1]
    np.testing.assert_array_equal(rewards, minimax_actions(batch, prune=True, budget=50_000_000))


def test_idle_tables_give_their_final_rewards_forfeits_included():
    rng, batch = np.random.default_rng(3), BatchEnv(32, "columbus", autoreset=False, illegal="forfeit")
    batch.reset()
    step = batch.step(np.where(np.arange(32) < 4, 0, batch.action_names.index("pass")))
    paid = step.rewards.copy()
    while not step.terminated.all():
        step = batch.step(random_actions(step.action_mask, rng))
        paid += step.rewards
    np.testing.assert_array_equal(agents.solve(batch), paid)
    assert np.isnan(agents.solve_actions(batch)).all()


def test_results_do_not_depend_on_threads_or_on_the_batch_and_change_nothing():
    *_, (batch, _) = positions("standard", tables=101, steps=4, threads=3)
    before = batch.tables.tobytes()
    for solve, width in ((agents.solve, 4), (agents.solve_actions, len(batch.action_names))):
        together = solve(batch)
        assert (together.shape, together.dtype) == ((101, width), np.float32)
        np.testing.assert_array_equal(solve(batch, threads=1), together)
        np.testing.assert_array_equal(solve(batch.view(reveal=True, seat=2)), together)
        np.testing.assert_array_equal(np.concatenate([solve(batch[row]) for row in range(101)]), together)
        assert solve(batch.view(reveal=True)[:0]).shape == (0, width)
    assert batch.tables.tobytes() == before


def test_columns_are_the_ids_of_a_batch_in_relative_suits():
    rng, batch = np.random.default_rng(4), BatchEnv(32, autoreset=False, relative_suits=True)
    step, rows = batch.reset(), np.arange(32)
    for _ in range(8):
        rewards, movers = agents.solve_actions(batch), step.player
        assert (np.isnan(rewards) == ~step.action_mask).all()
        step = batch.step(actions := random_actions(step.action_mask, rng))
        np.testing.assert_array_equal(rewards[rows, actions], agents.solve(batch)[rows, movers])


def test_a_long_call_returns_to_python_where_an_interruption_ends_it(monkeypatch):
    batch, done = BatchEnv(10_000, "two-hand-bid"), []
    batch.reset()
    solve_rows = solver.solve_rows

    def interrupted(*arguments):
        done.append(solve_rows(*arguments))
        if len(done) == 2:
            raise KeyboardInterrupt
        return done[-1]

    monkeypatch.setattr(solver, "solve_rows", interrupted)
    with pytest.raises(KeyboardInterrupt):
        agents.solve(batch, threads=2)
    assert 0 < sum(done) < 1000


@pytest.mark.parametrize("solve", [agents.solve, agents.solve_actions])
def test_refusals_name_the_cause(solve):
    batch = BatchEnv(2)
    with pytest.raises(EuchreError, match="reset"):
        solve(batch)
    batch.reset()
    with pytest.raises(EuchreError, match="reveal=True"):
        solve(batch.view())
    with pytest.raises(EuchreError, match="threads"):
        solve(batch, threads=0)
    with pytest.raises(EuchreError, match="BatchEnv or a revealed View"):
        solve(batch.tables)
    for rules in set(PRESETS) - set(TWO_SIDED):
        other = BatchEnv(1, rules)
        other.reset()
        with pytest.raises(EuchreError, match="two fixed sides"):
            solve(other)


@pytest.mark.parametrize("name", sorted(KNOWN_OPTIONS))
def test_every_option_that_the_solver_accepts_is_checked_against_minimax(name):
    checked = {getattr(Rules.preset(rules), name) for rules in TWO_SIDED + HOUSE_RULES}
    assert len(checked) > 1
    assert checked >= set(allowed_values(name).choices)


class NewerRules(Rules):
    lead_low: bool = option(False, "Play", "A loner leads low")
    best_of_luck: bool = option(False, "The match", "A tied match is decided by a cut")


def test_a_rule_of_play_that_the_solver_does_not_know_is_refused():
    rules = NewerRules(lead_low=True)
    batch = BatchEnv(1, rules)
    batch.reset()
    for solve in (agents.solve, agents.solve_actions):
        with pytest.raises(EuchreError, match=r"the solver cannot play .* does not support lead_low=true"):
            solve(batch)
    for name in ("oracle", "pimc"):
        with pytest.raises(EuchreError, match=f"{name} cannot play .* does not support lead_low=true"):
            agents.load(name, rules)


def test_a_new_option_is_accepted_if_it_is_off_or_cannot_change_a_hand():
    newer, standard = BatchEnv(8, NewerRules(best_of_luck=True)), BatchEnv(8)
    newer.reset()
    standard.reset()
    np.testing.assert_array_equal(agents.solve(newer), agents.solve(standard))

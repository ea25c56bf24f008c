"""Agents with memory. `Witness` asserts at every call that it has its own seat's memory, with nothing missed."""

import copy

import numpy as np
import pytest

from euchre_env import BatchEnv, EuchreError, Rules, agents, experiments
from euchre_env.agents.evaluation.playout import finish
from euchre_env.agents.memory import Memories
from euchre_env.agents.rulebased.columbus import Columbus
from euchre_env.agents.search.rollouts import roll_out

from support.manual import file_shown
from support.playing import RARE_GAMES, random_actions, reshuffled, scattered
from support.remembering import Witness, WitnessInWorlds, play_by_hand

GAMES = ("standard", "cutthroat-3", "call-ace-5", "six-hand", *RARE_GAMES)


def dealt(rules="standard", episode="hand", tables=12, **options):
    batch = BatchEnv(tables, rules, episode, autoreset=False, **options)
    batch.deal()
    return batch


@pytest.mark.parametrize("episode", ["hand", "match"])
@pytest.mark.parametrize("rules", GAMES)
def test_skipping_forced_moves_gives_the_memory_of_asking_at_every_move(rules, episode):
    rules = Rules.of(rules).replace(max_hands=4)
    every_move, skipping = dealt(rules, episode), dealt(rules, episode, skip_forced=True)
    expected, _ = play_by_hand(every_move, Witness())
    agent = agents.load(Witness(), rules)
    memories = Memories.in_every_seat(skipping, agent)
    finish(skipping, agent, memories=memories)
    assert memories[agent].values.tobytes() == expected.tobytes()
    assert skipping.tables.tobytes() == every_move.tables.tobytes()


@pytest.mark.parametrize("side", [Witness(), [Witness(), "heuristic"], agents.mix([Witness(), "random", Witness()])])
def test_a_match_does_not_depend_on_the_batch(side):
    results = [agents.match(side, "heuristic", matches=12, batch_size=size).to_dict() for size in (2, 10, 4096)]
    assert results[0] == results[1] == results[2]


def test_every_seat_is_told_of_every_hand():
    log = []
    agents.match(Witness(log), "passer", deals=25)
    assert len(log) == 25 * 2 * 2


def test_no_call_has_two_seats_of_one_table():
    class Alone(Witness):
        def _seen(self, view, memory):
            assert len(set(view.tables["episode_nonce"])) == len(view)
            assert memory.base is None or memory.base.size == memory.size  # it is no window on the others' rows
            return super()._seen(view, memory)

    batch = dealt(episode="match", skip_forced=True)
    finish(batch, agents.load(Alone()))
    assert not batch.running.any()


@pytest.mark.parametrize("rules", GAMES)
def test_reshuffling_unseen_cards_changes_no_memory(rules):
    batch, agent, rows = scattered(rules, 24), agents.load(Witness(), rules), np.arange(24)
    twin = reshuffled(batch, np.random.default_rng(1))
    assert twin.tables["deck"].tobytes() != batch.tables["deck"].tobytes()
    ours, twins = (
        Memories.in_every_seat(each, agent)[agent].of_movers(each.tables, rows, rows) for each in (batch, twin)
    )
    assert ours["moves"].any()
    assert ours.tobytes() == twins.tobytes()


def test_each_part_of_a_pair_follows_the_whole_hand():
    alone, paired = (agents.match(a, "heuristic", matches=6) for a in (Witness(), agents.compose(Witness(), Witness())))
    assert alone.reward == paired.reward
    assert alone.contest.call_counts == paired.contest.call_counts


def test_rows_of_python_objects_are_not_shared():
    class Diary:
        def initial_memory(self, n):
            return np.full(n, {"seats": set()})  # one dict, n times over

        def act(self, view, memory):
            for seat, diary in zip(view.seat, memory, strict=True):
                diary["seats"].add(seat)
                assert len(diary["seats"]) == 1
            return view.action_mask.argmax(axis=1), memory

    assert agents.match(agents.compose(Diary(), "random"), Diary(), matches=3).win_rate is not None
    assert agents.rollouts(scattered("standard", 3).view(), Diary(), 4).points.any()


def test_leagues_and_the_bidding_benchmark_keep_memories():
    league = experiments.league([Witness(), "passer", "heuristic"], matches=4)
    assert len(league.rows()) >= 3
    log = []
    options = {"deals": 20, "matches": 4, "lost_deals": 2, "worlds": 8}
    experiments.bidding(WitnessInWorlds(log), against=WitnessInWorlds(), play=WitnessInWorlds(), **options)
    assert max(hands for _, hands, _, _ in log) > 1


@pytest.mark.parametrize("skip_forced", [False, True])
@pytest.mark.parametrize("episode", ["hand", "match"])
@pytest.mark.parametrize("roles", [("partner", "opponents"), ("bidder",), ("player",)])
def test_the_vector_environment_keeps_memories(roles, episode, skip_forced):
    log, rng = [], np.random.default_rng(0)
    seated = {role: Witness(log) for role in roles}
    env = agents.OneSeatVectorEnv(5, "standard:target=3", episode=episode, skip_forced=skip_forced, **seated)
    env.reset(seed=0)
    for _ in range(60):
        env.step(random_actions(env.action_masks(), rng))
    assert {owner[1] for owner, *_ in log} == ({1, 2, 3} if "partner" in roles else {0, 1, 2, 3})
    assert (max(hands for _, hands, _, _ in log) > 1) == (episode == "match")


def test_a_copied_environment_has_its_own_memories():
    env = agents.OneSeatEnv(episode="match", partner=Witness(), opponents=Witness())
    env.reset(seed=3)
    for _ in range(12):
        env.step(env.action_masks().argmax())
    games = [[each.step(each.action_masks().argmax())[0] for _ in range(12)] for each in (copy.deepcopy(env), env)]
    np.testing.assert_array_equal(*games)


def test_the_pettingzoo_half_games_keep_memories():
    log = []
    env = agents.BiddingEnv("standard:target=3", player=Witness(log), episode="match")
    env.reset(seed=0)
    for _ in env.agent_iter():
        seen, _, ended, truncated, _ = env.last()
        env.step(None if ended or truncated else int(seen["action_mask"].argmax()))
    assert len(log) >= 4


def late_in_a_match():
    """A table in the fourth trick of its second hand, and each seat's memory as that hand was dealt."""
    batch = dealt(episode="match", tables=1)
    _, at_deal = play_by_hand(batch, Witness(), lambda at: at.tables["hand_number"][0] and at.tables["trick"][0] == 3)
    return batch, at_deal


def test_rollouts_fork_the_memory():
    batch, at_deal = late_in_a_match()
    view, agent = batch.view(), agents.load(WitnessInWorlds())
    played = agents.rollouts(view, agent, 40, memory=at_deal, noise=0, pool=4000)
    # Only worlds in which the agent would have made the same moves have weight, and the real one is among them.
    believed = agents.beliefs(view, agent, 20_000, memory=at_deal, noise=0)
    real = (believed.hands[0] == batch.hands[0]).all(axis=1)
    assert real.any()
    assert believed.weights[0, real].max() == believed.weights.max()
    assert len(played.action) == view.choices[0]
    agents.rollouts(view, agent, 8, memory=at_deal, opponents="heuristic", play="passer")


def test_a_rollout_ends_as_the_real_hand_does():
    batch, at_deal = late_in_a_match()
    agent, rows = agents.load(Witness()), np.arange(1)
    move = Memories.in_every_seat(batch, agent, at_deal).act(agent, batch.tables, rows, rows)
    real = dealt(episode="match", tables=1)
    play_by_hand(real, Witness(), lambda at: at.tables["hand_number"][0] == 2)
    points = roll_out(batch, np.zeros(3, int), np.repeat(move, 3)[:, None], agent, at_deal)
    np.testing.assert_array_equal(points, np.repeat(real.finished().points, 3, axis=0))


def test_rollouts_in_a_first_hand_need_no_memory_to_be_given():
    view = scattered("standard", 6).view()
    view = view[view.tables["hand_number"] == 0]
    together = agents.rollouts(view, WitnessInWorlds(), 8, opponents=WitnessInWorlds())
    alone = agents.rollouts(view[-1], WitnessInWorlds(), 8, opponents=WitnessInWorlds())
    np.testing.assert_array_equal(together.points[together.row == len(view) - 1], alone.points)


def test_what_cannot_honour_a_memory_refuses():
    batch, at_deal = late_in_a_match()
    view, agent = batch.view(), agents.load(WitnessInWorlds())
    for attempt, message in (
        (lambda: agent.act(view), "has memory, and was asked to act without it"),
        (lambda: agents.rollouts(view, agent, 4), "earlier hands"),
        (lambda: agents.beliefs(view, agent, 4), "earlier hands"),
        (lambda: agents.rollouts(view, agent, 4, memory=at_deal, play=Witness()), "a memory of its own"),
        (lambda: agents.rollouts(view, agent, 4, memory=at_deal[0]), "each table and seat"),
        (lambda: agents.rollouts(view, "passer", 4, memory=at_deal), "which has none"),
        (lambda: agents.load("passer").act(view, at_deal[:, 0]), "has no memory"),
        (lambda: Columbus.over(agent), "cannot overrule"),
        (lambda: experiments.equity(agent), "does not follow from the score"),
    ):
        with pytest.raises(EuchreError, match=message):
            attempt()


def test_the_manuals_agent_beats_itself_with_its_memory_wiped(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "trapper.py").write_text(file_shown("trapper.py"), encoding="utf-8")
    population = agents.mix(["trapper.py:Bidder:passes=true", "trapper.py:Bidder:passes=false"])
    candidates = ["trapper.py:Trapper", "trapper.py:Trapper:wiped=true"]
    assert experiments.zero_shot(candidates, ["heuristic"], population, matches=2000).differences[0, 1].low > 0


class Counter:
    def initial_memory(self, n):
        return np.zeros(n, np.int8)

    def act(self, view, memory):
        return view.action_mask.argmax(axis=1), memory + 1


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"initial_memory": lambda self, n: [0] * n}, "must return a numpy array"),
        ({"initial_memory": lambda self, n: np.zeros(n + 1)}, "must return a numpy array"),
        ({"act": lambda self, view, memory: view.action_mask.argmax(axis=1)}, "must return a pair"),
        ({"act": lambda self, view: None}, "TypeError.* in act"),
        ({"act": lambda self, view, memory: (view.action_mask.argmin(axis=1), memory)}, "illegal here"),
        ({"hand_over": lambda self, view, memory: None}, r"hand_over\(\) must return a memory of shape"),
        ({"hand_over": lambda self, view, memory: memory[:1]}, r"not one of shape \(1,\)"),
        ({"hand_over": lambda self, view, memory: memory + 0.5}, "do not fit the int8"),
        ({"hand_over": lambda self, view, memory: memory + np.int64(300)}, "do not fit the int8"),
    ],
)
def test_a_faulty_agent_gets_a_clear_error(members, message):
    with pytest.raises(EuchreError, match=message):
        agents.match(type("Faulty", (Counter,), members)(), "passer", deals=8)

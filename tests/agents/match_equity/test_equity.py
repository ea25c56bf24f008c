"""Match equity, against whole matches and against a recursion written here."""

from functools import cache

import numpy as np
import pytest

from euchre_env import BatchEnv, EuchreError, agents, experiments
from euchre_env.agents.match_equity import measure as measuring
from euchre_env.agents.match_equity.build_tables import games_of, player_named
from euchre_env.agents.match_equity.storage import SHIPPED, shipped_counts
from euchre_env.agents.match_equity.table import Equity

from support.commands import euchre, euchre_json, mistake
from support.staging import stage

SHORT = "standard:target=3"
SHIPPED_AGENTS = [file.stem for file in sorted(SHIPPED.glob("*.json"))]


@pytest.fixture
def played(monkeypatch, tmp_path):
    """An empty cache, and a list of the sizes of the batches of hands that are played."""
    sizes, play = [], measuring._play
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(measuring, "_play", lambda *given: sizes.append(len(given[-1])) or play(*given))
    return sizes


@pytest.mark.parametrize("money", [False, True])
def test_the_table_agrees_with_a_recursion_over_hands(money):
    counts = {4: 5, 2: 14, 1: 40, 0: 10, -1: 15, -2: 12, -4: 4}

    @cache
    def value(us, them, hands_left):
        """To the dealer's side: the money, or +1 and -1."""
        if max(us, them) >= 6 or not hands_left:
            return np.sign(us - them) + money * 0.25 * (us - them)
        return sum(-n / 100 * value(them + max(-m, 0), us + max(m, 0), hands_left - 1) for m, n in counts.items())

    agent = agents.load("passer", f"standard:target=6,money={money}")
    table = Equity(agent, 0, np.tile([counts.get(margin, 0) for margin in range(-4, 5)], (36, 1))).objective
    expected = np.array([value(us, them, 40) for us, them in np.ndindex(6, 6)])
    assert table.dealing.ravel() == pytest.approx(expected if money else (1 + expected) / 2)


def test_the_tables_error_in_a_gain_is_its_spread_over_resampled_hands():
    table, rng = experiments.equity("heuristic", hands=200), np.random.default_rng(0)
    hands, weights = (np.array([[1, 0], [0, 2], [0, 1], [0, 4]]), [6, 5], 3, 0), np.array([0.3, 0.7, -0.9, -0.1])
    resampled = [Equity(table.agent, 0, rng.multinomial(200, table.counts / 200)) for _ in range(200)]
    spread = np.std([each.after(*hands) @ weights for each in resampled])
    assert table.error(table.exposure(*hands, weights)) == pytest.approx(spread, rel=0.15)


def test_the_champions_table_ships_and_is_precise(played):
    assert experiments.equity().widest_margin <= 0.002
    assert experiments.equity("heuristic", rules="columbus").widest_margin <= 0.005
    for others in ("cautious", "casual"):
        assert experiments.equity(opponents=others).widest_margin <= 0.005
        assert experiments.equity(partner=others, opponents=others).widest_margin <= 0.005
    assert not played


@pytest.mark.parametrize("name", SHIPPED_AGENTS)
def test_each_shipped_table_is_like_its_agents_hands(name):
    for rules in games_of(name):
        agent = player_named(name, rules)
        counts, fresh = shipped_counts(agent), measuring.measured(agent, 4, seed=1).counts
        expected = (counts / counts.sum(axis=1, keepdims=True) * 4).sum(axis=0)
        assert (np.abs(fresh.sum(axis=0) - expected) <= 4 * np.sqrt(expected) + 2).all()


@pytest.mark.slow
@pytest.mark.parametrize(("name", "rules"), [("heuristic-v1", "columbus"), ("balanced", "standard")])
def test_a_shipped_table_holds_exactly_the_first_hands_of_its_agent(name, rules):
    agent = agents.load(name, rules)
    counts = shipped_counts(agent)
    assert (measuring._extended(Equity(agent, 0, 0 * counts), counts.sum(axis=1), None).counts == counts).all()


def test_another_table_is_measured_to_the_precision_and_cached(played):
    coarse = experiments.equity("heuristic", precision=0.03, rules=SHORT)
    fine = experiments.equity("heuristic", precision=0.01, rules=SHORT)
    assert 0.008 < fine.widest_margin <= 0.01 < coarse.widest_margin <= 0.03
    first = sum(played)
    assert (experiments.equity("heuristic", precision=0.03, rules=SHORT).counts == coarse.counts).all()
    assert (experiments.equity("heuristic", precision=0.01, rules=SHORT).counts == fine.counts).all()
    assert sum(played) - first < first / 10


def test_the_cache_changes_no_result(played, tmp_path):
    def table(choice):
        (tmp_path / "bot.py").write_text("import os\ndef bot(seen):\n    return seen.legal[int(os.environ['CHOICE'])]")
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("CHOICE", str(choice))  # no hash shows this
            return experiments.equity(f"{tmp_path}/bot.py:bot", hands=10, rules=SHORT).counts.tolist()

    first = table(0)
    assert table(-1) != first
    assert table(0) == first
    (file,) = tmp_path.rglob("*.npz")
    for damaged in (b"", b"PK", file.read_bytes()[:-40]):
        file.write_bytes(damaged)
        assert table(0) == first


def test_a_cache_that_cannot_be_written_costs_only_time(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    assert experiments.equity("heuristic", hands=10, rules=SHORT).hands == 10


@pytest.mark.parametrize("rules", ["standard", "columbus:target=5"])
def test_the_table_predicts_whole_matches(rules):
    table, player = experiments.equity("heuristic", hands=1500, rules=rules), agents.load("heuristic", rules)
    batch = BatchEnv(4000, rules, episode="match", autoreset=False, seed=5, observations=False, skip_forced=True)
    step = batch.reset()
    batch.tables["score"][:, :2] = 3, 1
    dealing, won = batch.tables["dealer"] % 2 == 0, np.zeros(4000)
    while not step.terminated.all():
        step = batch.step(player.act(batch.view()))
        won += step.rewards[:, 0] > 0
    for deals in (True, False):
        assert won[dealing == deals].mean() == pytest.approx(table.before(3, 1, deals), abs=0.03)


@pytest.mark.slow
def test_intervals_cover_a_longer_run():
    rules, covered = "standard:target=3", []
    truth = experiments.equity("heuristic", hands=20_000, rules=rules).before(0, 1, True)
    for seed in range(1, 101):
        low, high = experiments.equity("heuristic", hands=100, rules=rules, seed=seed).estimate(0, 1).ci95
        covered.append(low <= truth <= high)
    assert 0.93 <= np.mean(covered) < 1


def test_the_lookup_adds_the_points_and_passes_the_deal():
    table = experiments.equity("heuristic", hands=50)
    points = [[1, 0], [0, 2], [0, 4], [0, 0]]
    ours = table.after(points, [9, 6], dealer=3, seat=2)
    assert ours.tolist() == pytest.approx([1, table.dealing[9, 8], 0, table.dealing[9, 6]])
    assert table.after(points, [9, 6], dealer=3, seat=1) == pytest.approx(1 - ours)
    with pytest.raises(EuchreError, match="negative"):
        table.before(-1, 0, True)


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ("cutthroat-3", "3 sides"),
        ("saarland-20", "can fall"),
        ("two-hand-bid", "can fall"),
        ("standard:deals=8", "number of deals"),
        ("standard:games_to_win=2", "series"),
        ("standard:target=200", "over 30"),
    ],
)
def test_other_kinds_of_match_are_refused(rules, cause):
    assert cause in mistake("equity", "--rules", rules)


def test_the_command():
    words = ("equity", "--agent", "heuristic", "--hands", 50)
    scores = {(row["us"], row["them"], row["dealing"]): row for row in euchre_json(*words)["scores"]}
    assert len(scores) == 200
    assert scores[9, 2, True]["win_probability"] == pytest.approx(1 - scores[2, 9, False]["win_probability"])
    assert f"{100 * scores[9, 9, True]['win_probability']:.1f}" in euchre(*words)
    assert "The money that we win" in euchre(*words, "--rules", "standard:money=true")
    assert "not both" in mistake(*words, "--precision", 0.1)


@pytest.mark.parametrize(
    ("hand", "moves", "score", "labelled"),
    [
        ("Jh Qh 9h Kc Ts", "hearts alone", (9, 8), True),
        ("Jh Qh 9h Kc Ts", "hearts alone", (8, 9), False),
        ("Jh Qh 9h Kc Ts", "hearts partner", (9, 8), False),
        ("Jh Jd Ah Kh Ac", "hearts alone", (6, 6), False),
    ],
)
def test_the_arkansas_loner(hand, moves, score, labelled):
    batch, player = stage("Th", moves, score=score, first=hand), agents.load("heuristic")
    while not batch.step(player.act(batch.view())).hand_over[0]:
        pass
    assert experiments.arkansas_loners(batch.finished(), "heuristic").tolist() == [labelled]

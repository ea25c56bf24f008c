"""Match equity for line-ups and populations, against whole matches and against a recursion written here."""

from functools import cache

import numpy as np
import pytest

from euchre_env import agents, experiments
from euchre_env.agents.evaluation.intervals import share_interval
from euchre_env.agents.evaluation.lineups import lineup
from euchre_env.agents.evaluation.playout import deal_episodes, finish
from euchre_env.agents.match_equity import measure, seatings
from euchre_env.agents.match_equity.table import Equity

from support.commands import euchre, euchre_json, mistake

SHORT = "standard:target=3"


def whole_matches(player, score, matches):
    """Who dealt first in each match from this score, and whether side 0 won it."""
    batch = deal_episodes(player.rules, np.arange(matches), 5, "reporting", 1, "match")
    batch.set_score(score)
    first_dealer = batch.dealer
    finish(batch, player)
    return first_dealer, batch.finished().winners[:, 0]


def test_the_table_agrees_with_a_recursion_over_dealers_and_hands():
    rng, target = np.random.default_rng(0), 4
    counts = rng.integers(1, 30, (4, target, target, 9))

    @cache
    def won(us, them, dealer, hands_left):
        if max(us, them) >= target or not hands_left:
            return float(us > them)
        hands = counts[dealer, them, us, ::-1] if dealer % 2 else counts[dealer, us, them]
        after = [won(us + max(net, 0), them + max(-net, 0), (dealer + 1) % 4, hands_left - 1) for net in range(-4, 5)]
        return np.average(after, weights=hands)

    table = Equity(lineup(agents.load("passer", f"standard:target={target}"), "random"), 0, counts.reshape(-1, 9))
    for us, them, dealer in np.ndindex(target, target, 4):
        assert table.before(us, them, dealer=dealer) == pytest.approx(won(us, them, dealer, 40))
    assert table.before(1, 2, False) == pytest.approx((won(1, 2, 1, 40) + won(1, 2, 3, 40)) / 2)
    assert table.after([0, 1], [1, 1], dealer=2, seat=2) == pytest.approx(won(1, 2, 3, 40))
    assert table.after([0, 1], [1, 1], dealer=3, seat=1) == pytest.approx(1 - won(1, 2, 0, 40))


@pytest.mark.parametrize(
    ("rules", "own", "partner", "opponents", "seat"),
    [
        ("standard:target=5", "heuristic", None, "three-trumps", 0),
        ("standard:target=5", "heuristic", "random", "cautious", 0),
        ("columbus:target=5", "heuristic", "passer", "cautious", 3),
        ("standard:target=5", "heuristic", "random|heuristic", "2*cautious|passer", 0),
        ("standard:target=5", "heuristic|random", None, None, 0),
        ("two-hand:target=5", "heuristic", None, "random", 1),
    ],
)
def test_the_table_predicts_whole_matches_for_each_first_dealer(rules, own, partner, opponents, seat):
    player = lineup(agents.load(own, rules), partner, opponents, seat)
    table, (first_dealer, won) = measure.measured(player, 400, 0), whole_matches(player, [2, 3], 8000)
    for dealer in range(player.rules.seats):
        hands = np.zeros((1, 2), np.int64), [2, 3], dealer - 1, 0
        played = share_interval(won[first_dealer == dealer].sum(), (first_dealer == dealer).sum())
        error = np.hypot(played.margin / 2, table.error(table.exposure(*hands, np.ones(1))))
        assert table.after(*hands) == pytest.approx(played.mean, abs=3 * error)
        assert error < 0.025


def test_it_matters_which_partner_deals():
    table = experiments.equity("heuristic", partner="random", hands=5000, rules="standard:target=1")
    assert table.estimate(0, 0, dealer=0).low > table.estimate(0, 0, dealer=2).high


def test_a_population_keeps_its_members_for_the_match():
    """Were they drawn again for each hand, the same hands would give a table that whole matches contradict."""
    player = lineup(agents.load("heuristic"), opponents="heuristic|random")
    table, (first_dealer, won) = measure.measured(player, 400, 0), whole_matches(player, [0, 0], 12_000)
    pooled = table.counts.reshape(len(table.strata), table.entries, -1).sum(axis=0)
    redrawn = Equity(lineup(player.own, opponents="random"), 0, pooled)
    played = won[first_dealer % 2 == 0].mean()
    assert table.before(0, 0, True) == pytest.approx(played, abs=0.02)
    assert redrawn.before(0, 0, True) > played + 0.04


def test_the_seatings_are_those_that_the_populations_draw():
    rules, nested = "two-hand", agents.mix(["random", "passer|heuristic", "heuristic-v1"], [1, 2, 0])
    player = agents.compose(nested, agents.mix(["random", "heuristic|passer"], [3, 1]), rules)
    view = deal_episodes(player.rules, np.arange(20_000), 0, "tuning", 1).view()

    def names(agent):
        if not hasattr(agent, "members"):
            return np.full(len(view), agent.name, object)
        return np.choose(agent.member_of(view), [names(member) for member in agent.members])

    drawn, listed = names(player.bidder) + "+" + names(player.player), seatings.Seatings.of(player, 0)
    assert {each.name for each in listed.players} == set(drawn)
    for index, each in enumerate(listed.players):
        assert listed.shares[listed.seated[:, 0] == index].sum() == pytest.approx(
            (drawn == each.name).mean(), abs=0.015
        )


@pytest.mark.parametrize("opponents", ["cautious", "3*cautious|random"])
def test_the_error_in_a_gain_is_its_spread_over_resampled_hands(opponents):
    table = experiments.equity("heuristic", partner="balanced", opponents=opponents, hands=400, rules=SHORT)
    hands, weights = (np.array([[1, 0], [0, 2], [0, 1]]), [1, 0], 1, 0), np.array([0.3, 0.7, -1])
    rng, played = np.random.default_rng(0), table.counts.sum(axis=1)
    resampled = (Equity(table.agent, 0, rng.multinomial(played, table.counts / played[:, None])) for _ in range(150))
    spread = np.std([each.after(*hands) @ weights for each in resampled])
    assert table.error(table.exposure(*hands, weights)) == pytest.approx(spread, rel=0.2)


@pytest.mark.slow
@pytest.mark.parametrize(("most_seatings", "hands"), [(64, 10), (64, 200), (16, 1000)])
def test_a_populations_intervals_cover_the_share_of_whole_matches(monkeypatch, most_seatings, hands):
    monkeypatch.setattr(seatings, "MOST_SEATINGS", most_seatings)
    club = "heuristic|random|cautious"
    player = lineup(agents.load("heuristic", SHORT), club, club)
    first_dealer, won = whole_matches(player, [0, 1], 400_000)
    truth, tables = won[first_dealer == 2].mean(), (measure.measured(player, hands, seed) for seed in range(200))
    intervals = np.array([table.estimate(0, 1, dealer=2).ci95 for table in tables])
    coverage = ((intervals[:, 0] <= truth) & (truth <= intervals[:, 1])).mean()
    print(f"{most_seatings} seatings at most, {hands} hands: {coverage:.1%} cover")
    assert coverage >= 0.91


def test_a_line_up_is_measured_to_the_precision_and_cached_whatever_its_seat(monkeypatch, tmp_path):
    sizes, play = [], measure._play
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(measure, "_play", lambda *given: sizes.append(len(given[-1])) or play(*given))
    table = experiments.equity(
        "heuristic", partner="balanced", opponents="cautious|random", precision=0.02, rules=SHORT
    )
    assert 0.016 < table.widest_margin <= 0.02
    first, moved = sum(sizes), lineup(table.agent.own, "balanced", "cautious|random", seat=3)
    assert (measure.precise(measure.equity_of(moved), 0.02).counts == table.counts).all()
    assert sum(sizes) - first < first / 10


def test_the_command():
    words = ("equity", "--agent", "heuristic", "--hands", 50, "--rules", SHORT, "--opponents", "random")
    result = euchre_json(*words)
    assert [result[role]["name"] for role in ("agent", "partner", "opponents")] == ["heuristic", "heuristic", "random"]
    assert len(result["scores"]) == 18
    assert min(row["win_probability"] for row in result["scores"] if row["us"] == row["them"]) > 0.6
    scores = euchre_json(*words, "--partner", "passer")["scores"]
    assert [(row["dealer"], row["dealing"]) for row in scores[:4]] == [(0, True), (1, False), (2, True), (3, False)]
    partner_deals = euchre(*words, "--partner", "passer").partition("Your partner deals")[2]
    assert partner_deals.splitlines()[4].split()[:2] == ["0", f"{100 * scores[2]['win_probability']:.1f}"]
    assert "fixed partnerships" in mistake(
        "equity", "--agent", "heuristic", "--rules", "two-hand", "--partner", "random"
    )

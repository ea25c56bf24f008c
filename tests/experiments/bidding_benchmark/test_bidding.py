"""The bidding benchmark, against plain duplicate matches and against flaws that were put there."""

import csv
import json
from collections import Counter
from html.parser import HTMLParser

import numpy as np
import pytest
from scipy import stats
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from euchre_env import BatchEnv, EuchreError, agents, experiments
from euchre_env.agents.rulebased.pointcount import System
from euchre_env.experiments.bidding_benchmark.losses import SuspectDecision
from euchre_env.experiments.bidding_benchmark.plots import rates_plot

from support.commands import euchre, euchre_json, mistake
from support.staging import stage

CHEAP = {"against": "heuristic", "play": "heuristic", "matches": 0, "lost_deals": 0, "threads": 1}
FLAGS = ("--against", "heuristic", "--play", "heuristic", "--deals", 200, "--worlds", 8, "--threads", 1)


def bidding(*policies, **options):
    return experiments.bidding(policies, **CHEAP | options)


class Flawed:
    """The heuristic, but for one habit."""

    def __init__(self, flaw):
        self.heuristic, self.flaw = agents.load("heuristic"), flaw

    def act(self, view):
        actions, names = self.heuristic.act(view), view.action_names
        if self.flaw == "never alone":
            return np.where(actions == names.index("alone"), names.index("partner"), actions)
        third_seat_ordering = (view.phase == 0) & ((view.player - view.tables["dealer"]) % 4 == 3)
        return np.where(third_seat_ordering, names.index("clubs") + view.tables["upcard"] % 4, actions)


@pytest.mark.parametrize("policy", ["random", "balanced"])
def test_a_policy_against_itself_is_exactly_even(policy):
    result = bidding(policy, agents.load(policy), against=policy, play="random", deals=200, matches=20)
    for row in result.rows():
        assert (row["points_per_hand"], row["ci95"], row["win_probability"]) == (0, [0, 0], 0.5)
    (pair,) = result.differences()
    assert (pair["ci95"], pair["checked_ci95"], pair["win_ci95"]) == ([0, 0],) * 3


@pytest.mark.parametrize("rules", ["standard", "columbus", "british", "cutthroat-3", "two-hand-bid", "saarland-20"])
def test_it_scores_as_a_duplicate_match_does(rules):
    result = bidding("random", "passer", "heuristic", rules=rules, check_play="random", deals=500, matches=6)
    for policy in result.policies:
        for player, found in (("heuristic", policy.points), ("random", policy.checked)):
            played = agents.match(f"{policy.name}+{player}", f"heuristic+{player}", rules=rules, deals=500)
            assert (found.mean, *found.ci95) == pytest.approx((played.points_per_hand, *played.ci95), abs=1e-6)
        assert policy.wins == agents.match(f"{policy.name}+heuristic", "heuristic", rules=rules, matches=6).wins


def test_the_batch_size_changes_nothing():
    small, large = (bidding("random", deals=30, matches=4, lost_deals=5, batch_size=size) for size in (7, 4096))
    assert small.to_dict() == large.to_dict()


def test_the_rates_are_those_of_the_hands_played():
    batch, agent, seen = (
        BatchEnv(400, "columbus", autoreset=False, purpose="reporting"),
        agents.load("heuristic", "columbus"),
        Counter(),
    )
    step = batch.reset()
    while not step.terminated.all():
        step = batch.step(agent.act(batch.view()))
    hands = batch.finished()
    labels = {"loner": hands.alone, "march": hands.labels["march"], "euchre": hands.euchred}
    for row, bids in enumerate(hands.bids):
        for turn, move in enumerate(bids):
            seen[turn, "turns"] += 1
            if move.action != "pass":
                seen.update([(turn, "calls")] + [(turn, name) for name, earned in labels.items() if earned[row]])
                break
    for turn, row in enumerate(bidding("heuristic", rules="columbus", deals=400).rates()):
        assert (row["turns"], row["calls"]) == (seen[turn, "turns"], seen[turn, "calls"])
        assert [row[name] for name in labels] == [seen[turn, name] / seen[turn, "calls"] for name in labels]


def test_each_rate_has_its_count_and_interval():
    result = bidding("heuristic", deals=30)
    rare = next(row for row in result.rates() if 0 < row["calls"] < 4)
    exact = stats.binomtest(round(rare["euchre"] * rare["calls"]), rare["calls"]).proportion_ci()
    assert rare["euchre_ci95"] == pytest.approx(list(exact), abs=0.06)
    euchred = rates_plot(result).axes[3]
    called = [row for row in result.rates() if row["calls"]]
    assert [text.get_text() for text in euchred.texts] == [str(row["calls"]) for row in called]
    assert [list(line.get_segments()[0][:, 1]) for line in euchred.collections] == [r["euchre_ci95"] for r in called]


def test_planted_flaws_are_found_and_named():
    result = bidding(Flawed("never alone"), Flawed("third seat"), "heuristic", deals=3000, lost_deals=200)
    timid, rash, sound = result.policies
    assert "keeping partner, where going alone was better" in timid.losses.costliest()[0]["kind"]
    worst = rash.losses.costliest()[0]
    assert worst["kind"] == "third seat, round 1: ordering up, where passing was better"
    assert [example["history"] for example in worst["examples"]] == [["pass", "pass"]] * 3
    assert worst["points_per_hand"] == pytest.approx(-rash.points.mean, rel=0.3)
    assert max(timid.points.high, rash.points.high) < 0 == sound.points.mean


@pytest.mark.parametrize(
    ("upcard", "moves", "words"),
    [("9h", "pass " * 4, "naming green, where naming next"), ("Jk", "", "naming a trump, where another one")],
)
def test_next_and_green_go_by_the_upcard_if_it_has_a_colour(upcard, moves, words):
    seen = stage(upcard, moves, rules="british").view().situation()
    assert words in str(SuspectDecision(0, 0, seen, chose="clubs", better="diamonds", selection_gain=1, gain=1).kind)


def test_noise_is_not_reported_as_loss():
    """With few worlds the action that looks best seems to gain a lot, and on fresh worlds does not."""
    sound = bidding("heuristic", deals=300, lost_deals=300, worlds=8).policies[0].losses
    flattered = sum(suspect.selection_gain for suspect in sound.suspects) / 4 / 300
    assert sound.total.high < 0.05 < 0.1 < flattered


def test_the_ranking_check_notices_a_policy_that_leans_on_its_card_player():
    heuristic = agents.load("heuristic")

    class FumblesLoners:
        def act(self, view):
            alone = view.tables["alone"] & (view.player == view.tables["maker"])
            return np.where(alone, view.action_mask.argmax(axis=1), heuristic.act(view))

    check = bidding(Flawed("never alone"), play=FumblesLoners(), deals=2000).ranking_check()
    assert (check["holds"], check["swapped"][0]["clear"]) == (False, True)
    assert bidding("random", "balanced", check_play="random", against="passer", deals=500).ranking_check()["holds"]


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.text = Counter(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags[tag] += 1
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_files_agree_and_names_stay_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = '=1+1,"<script>$^$_{{7*7}}.toml'
    System.read("cautious").write(name)
    printed = euchre_json("bidding", name, "random", *FLAGS, "--out", "out")
    assert json.loads((tmp_path / "out/result.json").read_text()) == printed
    mine = printed["policies"][0]

    with (tmp_path / "out/deals.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 200
    assert not any(heading.startswith(tuple("=+-@")) for heading in rows[0])
    assert np.mean([float(row[f"points ({name})"]) for row in rows]) == pytest.approx(mine["points_per_hand"])
    for example in printed["policies"][1]["lost"]["costliest"][0]["examples"]:
        seat, row = printed["policies"][1]["lost"]["costliest"][0]["seat"], rows[example["deal"]]
        assert set(row[seat].split()) == set(example["hand"]) - {row["upcard"]}

    page = Page((tmp_path / "out/report.html").read_text(encoding="utf-8"))
    assert (name in page.text, page.tags["script"], page.tags["img"]) == (True, 0, 3)
    assert all(link.startswith("data:image/png") for link in page.links)

    (logged,) = EventAccumulator("out/tensorboard").Reload().Scalars(f"bidding_points_per_hand/{name}")
    assert logged.value == pytest.approx(mine["points_per_hand"])
    assert "already holds" in mistake("bidding", name, *FLAGS, "--out", "out")


def test_the_terminal_gets_no_control_characters(tmp_path):
    System.read("cautious").write(path := tmp_path / "[bold]\x1b[31m.toml")
    printed = euchre("bidding", path, "random", *FLAGS)
    assert "[bold]\\x1b[31m.toml" in printed
    assert "\x1b" not in printed
    assert "was better" in printed


@pytest.mark.parametrize(("body", "cause"), [("1 / 0", "raised ZeroDivisionError"), ("'fold'", "chose 'fold'")])
def test_a_faulty_policy_is_named_with_the_hand(body, cause, tmp_path):
    (tmp_path / "bot.py").write_text(
        f"def bot(seen):\n    print(*seen.hand, file=open(__file__ + '.txt', 'w'))\n    return {body}\n"
    )
    message = mistake("bidding", f"{tmp_path}/bot.py:bot", *FLAGS)
    assert cause in message
    assert set((tmp_path / "bot.py.txt").read_text().split()) < set(message.split())


@pytest.mark.parametrize(
    "options", [{"deals": 1}, {"deals": 10**8}, {"matches": 1}, {"matches": -1}, {"lost_deals": 10**6}, {"worlds": 2}]
)
def test_sizes_out_of_range_are_refused(options):
    with pytest.raises(EuchreError, match=next(iter(options))):
        bidding("random", **options)

"""The studies, against whole matches, hands played plainly, and maxims whose worth is known."""

import json

import numpy as np
import pytest
from scipy import stats

from euchre_env import BatchEnv, EuchreError, agents, experiments
from euchre_env.agents.rulebased.ploys.catalogue import PLOYS
from euchre_env.experiments.studies.claims import CLAIMS, _takes_its_trick
from euchre_env.experiments.studies.deals import Dealing
from euchre_env.experiments.studies.designs import BOOK, unmet
from euchre_env.experiments.studies.trials import PloyTrial, run_trials

from support.commands import euchre, euchre_json, mistake


def study(*names, **options):
    return experiments.study(names, **{"agent": "heuristic", "threads": 1, "rules": "columbus"} | options)


@pytest.fixture(scope="module")
def book():
    return study("all", hands=40_000, situations=500)


@pytest.fixture(scope="module")
def plain_hands():
    """The hands of the heuristic's own matches."""
    batch, agent, hands = BatchEnv(800, "columbus", "match", autoreset=False), agents.load("heuristic", "columbus"), []
    step = batch.reset()
    while not step.terminated.all():
        step = batch.step(agent.act(batch.view()))
        hands.append(batch.finished(step.hand_over))
    return [each for each in hands if len(each)]


def test_every_ploy_arises_and_every_claim_has_evidence(book):
    assert [row["name"] for row in book.rows() if row["situations"]] == [ploy.name for ploy in PLOYS]
    assert [row["name"] for row in book.claim_rows() if row["cases"]] == list(CLAIMS)
    assert book.comparisons == len(PLOYS) + len(CLAIMS)


def test_a_ploy_has_the_same_result_by_itself(book):
    (alone,) = study("Two-Sure-Tricks", hands=40_000, situations=500).rows()
    assert alone in book.rows()
    assert (alone["verdict"], alone["measure"]) == ("gains", "win_probability")


def test_frequencies_are_those_of_real_matches(book, plain_hands):
    rows = {row["name"]: row for row in book.rows() + book.claim_rows()}
    at_eight = [(each.maker >= 0) & (each.score[np.arange(len(each)), each.maker % 2] >= 8) for each in plain_hands]
    found = rows["not_alone_at_eight"]["frequency"] + rows["keep_partner_off_lead"]["frequency"]
    assert found == pytest.approx(np.concatenate(at_eight).mean(), abs=0.025)
    low, high = rows["programs_pass_out"]["joint_ci95"]
    assert low - 0.005 < np.concatenate([each.labels["pass_hand"] for each in plain_hands]).mean() < high + 0.005
    assert rows["programs_pass_out"]["verdict"] == "false"


def test_a_trick_is_credited_to_the_card_that_took_it(plain_hands):
    for hands in plain_hands[:20]:
        hands = hands[hands.maker >= 0]
        names, taken = BatchEnv(1).action_names, np.zeros((len(hands), 4))
        for row, tricks in enumerate(hands.plays):
            for seat, card in (move for trick in tricks for move in trick):
                taken[row, seat] += _takes_its_trick(hands[row], np.array([1 << names.index(card)]))[0]
        assert (taken == hands.tricks).all()


def third_seat_orders(seen):
    """Always order up from third seat."""
    return seen.legal[-1] if seen.phase == "order" and seen.position == 3 else None


def test_a_maxims_cost_is_what_a_player_who_obeys_it_loses():
    heuristic = agents.load("heuristic", "columbus")

    class Obeys:
        def act(self, view):
            third = (view.phase == 0) & ((view.player - view.tables["dealer"]) % 4 == 3)
            return np.where(third, view.action_names.index("clubs") + view.tables["upcard"] % 4, heuristic.act(view))

    result = study(third_seat_orders, hands=6000, bidding_only=True)
    (row,) = result.rows()
    assert (row["verdict"], row["summary"], result.comparisons) == ("loses", "Always order up from third seat.", 1)
    # A side has third seat in half of the hands, and near even chances small changes add up over a match.
    hands_a_match = 11
    predicted = row["over_judgement"] * row["frequency"] / 2 * hands_a_match
    won = agents.match(Obeys(), heuristic, rules="columbus", matches=1500).win_rate
    assert won - 0.5 == pytest.approx(predicted, rel=0.25)


def test_a_maxim_and_its_opposite_cancel():
    def keeps(seen):
        return "partner" if seen.phase == "alone" else None

    def leaves(seen):
        return "alone" if seen.phase == "alone" else None

    first, second = study(keeps, leaves, hands=600, bidding_only=True).rows()
    assert first["gain"] == pytest.approx(-second["gain"])
    assert first["gain"] > 0
    assert first["agrees"] + second["agrees"] == pytest.approx(1)


def test_ci95_is_one_95_percent_interval_and_the_verdict_rests_on_the_joint_one(book):
    row = next(row for row in book.claim_rows() if row["name"] == "dealer_is_void")
    trials = stats.binomtest(round(row["share"] * row["cases"]), row["cases"])
    assert row["ci95"] == pytest.approx(list(trials.proportion_ci(0.95)), abs=2e-4)
    assert row["joint_ci95"] == pytest.approx(list(trials.proportion_ci(1 - 0.05 / book.comparisons)), abs=2e-4)
    doubtful = [row for row in book.rows() if row["situations"] >= 30 and row["joint_ci95"][0] < 0 < row["ci95"][0]]
    assert {row["verdict"] for row in doubtful} == {"unclear"}


def test_a_bidding_maxim_in_a_money_game_is_judged_in_money():
    def keeps_partner_at_eight(seen):
        return "partner" if seen.phase == "alone" and seen.our_score >= 8 else None

    options = {"rules": "columbus:money=true,stake_per_point=5", "hands": 3000, "bidding_only": True}
    (row,) = study(keeps_partner_at_eight, **options).rows()
    assert (row["measure"], row["gain"]) == ("money", row["money"])
    assert row["money"] == pytest.approx(5 * row["points"], rel=0.5)  # so high a stake dwarfs that on the game


def test_a_network_takes_its_best_action_within_a_ploy_and_its_best_outside_it():
    champion, seen = agents.load("champion", "columbus", threads=1), []
    trial = PloyTrial(BOOK["lead_trump"], champion, {"arms": lambda arms: seen.append(arms) or np.zeros(0)})
    run_trials([trial], Dealing(0, np.zeros((1, 2), np.int64)), hands=600, situations=600, progress=lambda _: None)
    (arms,) = seen
    view, rows = arms.start.view(), np.arange(len(arms.start))
    outputs, within = champion.outputs(view), arms.allowed[:, None] >> np.arange(len(view.action_names)) & 1 == 1
    for hands, choices in ((arms.followed, within), (arms.broken, ~within)):
        taken = hands.history().actions[rows, view.moves_made]
        assert choices[rows, taken].all()
        # The network rates only one of a run of equivalent cards, so a ploy may leave it none that it has rated.
        rated = np.where(choices, outputs, -np.inf)
        comparable = np.isfinite(rated[rows, taken])
        assert comparable.mean() > 0.8
        assert (taken == rated.argmax(axis=1))[comparable].mean() > 0.95
    assert 0 < trial.situations["agrees"].mean() < 1  # so each arm overruled it somewhere


def test_how_a_ploy_is_judged_follows_from_its_stage():
    judged = {name: (design.measure, design.bidding_only) for name, design in BOOK.items()}
    assert judged["cross"] == ("win_probability", True)
    assert judged["alone_for_stakes"] == judged["discard_next"] == ("points", True)
    assert judged["brownstown_discard"] == judged["lead_trump"] == ("points", False)


def test_the_command_writes_its_table_and_plot(tmp_path):
    asked = ("study", "next", "woods", "dealer_is_void", "--agent", "heuristic", "--hands", 2000)
    printed = euchre_json(*asked, "--out", tmp_path)
    assert json.loads((tmp_path / "result.json").read_text()) == printed
    assert [row["partner_knew"] for row in printed["ploys"]] == [False, True]
    assert f"{100 * printed['ploys'][0]['gain']:+.2f}" in (tmp_path / "verdicts.md").read_text()
    assert (tmp_path / "verdicts.png").read_bytes().startswith(b"\x89PNG")
    assert "did not know" in euchre(*asked)
    assert "already holds" in mistake(*asked, "--out", tmp_path)


@pytest.mark.parametrize("rules", ["openspiel", "standard:loners=false"])
def test_what_the_rules_leave_no_room_for_is_too_rare(rules):
    result = study("brownstown_discard", "brownstown_stops_loners", "third_seat_loner_is_hard", rules=rules, hands=900)
    assert [row["verdict"] for row in result.rows() + result.claim_rows()[1:]] == ["too rare"] * 2


def test_the_default_rules_are_standard_and_what_needs_others_says_so():
    words = ("study", "brownstown_discard", "programs_pass_out", "next", "--agent", "heuristic", "--hands", 2000)
    result = euchre_json(*words)
    assert result["rules"] == "standard"
    needs = [row["needs"] for row in result["ploys"] + result["claims"]]
    assert needs == [None, "brownstown=true", "stick_the_dealer=false"]
    assert "brownstown=true: brownstown_discard. The book's own --rules columbus" in " ".join(euchre(*words).split())
    assert "other rules" not in euchre(*words, "--rules", "columbus")


@pytest.mark.parametrize("rules", ["standard", "standard:loners=false"])
def test_a_ploy_that_is_said_to_need_other_rules_never_arises(rules):
    player = agents.load("heuristic", rules)
    trials = [PloyTrial(design, player, {}) for design in BOOK.values() if unmet(design.needs, player.rules)]
    run_trials(trials, Dealing.as_in_matches_of(player, 50, 0), hands=8000, situations=1, progress=lambda _: None)
    assert {trial.found for trial in trials} == {0}


def test_donate_finds_the_coups_and_each_comes_with_its_meaning():
    text = euchre("study", "Donate", "--agent", "heuristic", "--hands", 2000)
    assert "columbus_coup: First seat, they have 6 or 7, a jack is up, a coup hand: order up." in text
    assert "order_at_the_bridge" in text
    assert "coup hand: At most one trump" in text
    assert "tenace" not in text


def test_a_maxim_in_a_file_is_the_function_in_it(tmp_path):
    (tmp_path / "mine.py").write_text("def keeps(seen):\n    return 'partner' if seen.phase == 'alone' else None\n")
    maxims = f"{tmp_path / 'mine.py'}:keeps", lambda seen: "partner" if seen.phase == "alone" else None
    from_file, direct = study(*maxims, hands=200, bidding_only=True).rows()
    assert from_file["gain"] == direct["gain"] != 0


def test_mistakes_are_named():
    assert "did you mean 'columbus_coup'" in mistake("study", "columbus_coop")
    assert "does not cover" in mistake("study", "next", "--rules", "six-hand")
    assert "hands must be" in mistake("study", "next", "--hands", 10**9)
    assert "expected an existing file" in mistake("study", "absent.py:maxim")
    for maxim, cause in ((lambda seen: 1 / 0, "ZeroDivisionError"), (lambda seen: "fold", "'fold'")):
        with pytest.raises(EuchreError, match=f"(?s){cause}.*upcard"):
            study(maxim, hands=100)

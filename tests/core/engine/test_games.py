"""Each game against figures worked out from its rules: single hands, then matches."""

import pytest

from euchre_env import PRESETS, Deal, Rules

from support.playing import finish, play, sweep_deal
from support.worked import DEAL, FOUR, TWELVE, WORKED, follow


def worked(name):
    return next(hand for title, hand in WORKED.items() if title.startswith(name))


def after_hand(rules, score, bids):
    """A match, after a hand in which seat 0 takes every trick."""
    batch, _ = play(rules, sweep_deal(rules, score), bids, episode="match")
    return batch, finish(batch)


def after_worked(name, score, options=""):
    hand = worked(name)
    deal = Deal(hand.deal.dealer, hand.deal.hands, hand.deal.upcard, score)
    return follow(f"{hand.preset}:{options}", deal, hand.script, episode="match")


def score_of(batch):
    return batch.view().score[0].tolist()


def pass_out(batch):
    while not (step := batch.step([batch.action_names.index("pass")])).hand_over[0]:
        pass
    return step


def test_every_preset_has_a_worked_hand():
    assert {hand.preset for hand in WORKED.values()} == set(PRESETS)
    assert len(PRESETS) == 21


@pytest.mark.parametrize("hand", WORKED.values(), ids=WORKED)
def test_worked_hand(hand):
    batch, step = follow(hand.preset, hand.deal, hand.script)
    assert step.terminated[0]
    assert batch.finished().tricks[0].tolist() == hand.tricks
    assert step.rewards[0].tolist() == pytest.approx(hand.rewards)


@pytest.mark.parametrize(
    ("preset", "bids", "points", "target"),
    [
        ("standard", "hearts alone", 4, 10),
        ("columbus", "hearts partner", 2, 10),
        ("classic", "hearts", 2, 5),
        ("british", "hearts alone", 4, 11),
        ("two-hand", "hearts", 2, 10),
        ("two-hand-bid", "bid-11 pass hearts", 12, 24),
        ("two-hand-call", "hearts alone", 4, 10),
        ("two-hand-call", "hearts partner", 2, 10),
        ("cutthroat-3", "hearts", 3, 10),
        ("cutthroat-5", "hearts", 5, 10),
        ("call-ace-4", "hearts alone", 4, 10),
        ("call-ace-5", "hearts alone", 5, 10),
        ("call-ace-6", "hearts alone", 6, 10),
    ],
)
def test_a_sweep_wins_the_game_from_just_within_reach(preset, bids, points, target):
    others = [0] * (Rules.preset(preset).sides - 1)
    batch, step = after_hand(preset, [target - points - 1, *others], bids)
    assert (score_of(batch), step.terminated[0], step.rewards.any()) == ([target - 1, *others], False, False)
    batch, step = after_hand(preset, [target - points, *others], bids)
    assert (step.terminated[0], *step.rewards[0, :2]) == (True, 1, -1)


def test_both_partners_of_a_six_hand_loner_sit_out_and_are_paid_five():
    hands = ["Jh Jh Jd Jd Ah", "9c 9c Tc Tc Jc", "Qc Qc Kc Kc Ac", "9d 9d Td Td Qd", "9s 9s Ts Ts Js", "Qs Qs Ks Ks As"]
    batch, _ = follow("six-hand", Deal(5, hands, "9h"), "0:hearts 0:alone 5:As | 0:Jh 1:9c 3:9d 5:9h | 0:Jh")
    assert finish(batch).rewards[0].tolist() == [5, -5, 5, -5, 5, -5]


@pytest.mark.parametrize(
    ("maker", "from_dealer", "from_loner"), [(0, 0, 1), (1, 0, 2), (2, 1, 3), (3, 0, 0)], ids=["S1", "S2", "S3", "D"]
)
def test_who_leads_against_a_loner(maker, from_dealer, from_loner):
    bids = "pass " * (4 + maker) + "spades alone"
    assert play("standard", DEAL, bids)[1].player[0] == from_dealer
    assert play("standard:loner_lead=loner_left", DEAL, bids)[1].player[0] == from_loner


@pytest.mark.parametrize(
    ("rules", "deal", "script"),
    [
        ("canadian", DEAL, "0:pass 1:pass 2:pass 3:hearts 3:partner[alone partner]"),
        ("canadian", DEAL, "0:pass 1:pass 2:pass 3:pass 0:pass 1:spades 1:partner[alone partner]"),
        ("michigan", Deal(0, FOUR, "Kh"), "1:hearts 1:partner 0:9s[Ac Kc Jd 9s Ts]"),
        ("british", DEAL, "0:hearts 0:partner 3:9d 0:Ac"),
        ("columbus", DEAL, "0:hearts 0:alone 3:9d 0:Ac"),
        ("columbus", DEAL, "0:pass 1:pass 2:hearts 2:partner 3:9d 0:Ac"),
        ("columbus:defend_alone=vs_loner", DEAL, "0:pass 1:pass 2:hearts 2:alone 1:partner 3:alone 3:9d 2:Kd 3:Qh"),
        ("columbus:defend_alone=vs_loner", DEAL, "0:pass 1:pass 2:hearts 2:alone 1:alone 1:Ad 2:Kd 1:Jh"),
        ("standard:no_trump=true", DEAL, "0:pass[pass hearts]"),
        ("saarland-20", worked("saarland-20").deal, "0:spades 0:Ts[Ts] 1:Qs 2:As 3:Jc[Jc Js Ks]"),
        ("saarland-32", worked("saarland-32").deal, "0:clubs 0:7c[7c 8c]"),
        (
            "saarland-20",
            Deal(3, ["Ah Th Ac Tc Td", "Jd Jh Kc Qs Qd", "Kh Ts Qc As Kd", "Qh Jc Js Ks Ad"]),
            "0:spades 0:Ah[Ah Th Ac Tc Td]",
        ),
    ],
)
def test_where_a_special_rule_stops(rules, deal, script):
    assert not follow(rules, deal, script)[1].hand_over[0]


def test_trump_is_named_before_all_the_cards_are_seen():
    assert play("british", Deal(3, FOUR, "Jk"))[0].view().situation().hand == ()
    assert len(play("british", Deal(3, FOUR, "Jk"), "hearts")[0].view().situation().hand) == 6
    assert set(play("saarland-32", worked("saarland-32").deal)[0].view().situation().hand) == {"Jh", "Jd", "Ah", "Kh"}
    assert set(play("saarland-20", worked("saarland-20").deal)[0].view().situation().hand) == {"Jh", "Th", "Ac"}


def test_an_uncovered_card_is_turned_only_when_the_trick_ends():
    batch, _ = play("two-hand-call", TWELVE, "clubs partner Ah")
    assert set(batch.view().situation().face_up[0]) == {"Kh", "Qh", "Jh"}
    batch.step([batch.action_names.index("Ad")])
    assert set(batch.view().situation().face_up[0]) == {"Kh", "Qh", "Jh", "9d"}


@pytest.mark.parametrize(
    ("score", "bids", "owed"),
    [((9, 0), "hearts alone", 4.25), ((6, 0), "hearts alone", 3.5), ((9, 7), "hearts partner", 2)],
    ids=["13-0", "10-0", "11-7"],
)
def test_money(score, bids, owed):
    assert after_hand("standard:money=true", score, bids)[1].rewards[0].tolist() == [owed, -owed, owed, -owed]


def test_in_cutthroat_each_loser_pays_the_winner():
    assert after_hand("cutthroat-3:money=true", (9, 0, 8), "hearts")[1].rewards[0].tolist() == [6, -4, -2]


def test_a_failed_bid_goes_below_zero():
    assert score_of(after_worked("two-hand-bid: six", (0, 2))[0]) == [6, -5]
    assert score_of(after_hand("two-hand-bid", (0, 0), "pass bid-12 hearts")[0]) == [12, -12]


def test_shooting_the_moon_wins_at_any_score():
    assert after_hand("two-hand-bid", (-20, 23), "bid-12 pass hearts")[1].rewards[0].tolist() == [1, -1]


@pytest.mark.parametrize(("score", "rewards"), [((21, 15), [-1, 1]), ((22, 15), [1, -1])], ids=["24-24", "25-24"])
def test_when_both_reach_24_the_higher_wins_and_the_bidder_wins_a_tie(score, rewards):
    assert after_worked("two-hand-bid: an opening", score)[1].rewards[0].tolist() == rewards


@pytest.mark.parametrize(("score", "rewards"), [((8, 0, 8), [1, -1, 1]), ((8, 0, 9), [-1, -1, 1])])
def test_individuals_who_go_out_together_share_the_win_only_if_level(score, rewards):
    assert after_worked("cutthroat-3", score)[1].rewards[0].tolist() == rewards


def test_bauern_counts_down_and_a_failure_moves_both_scores():
    assert score_of(after_worked("saarland-32", None)[0]) == [9, 7]
    assert score_of(after_worked("saarland-20", None)[0]) == [7, 8]
    assert score_of(after_hand("hunsrueck", None, "pass hearts")[0]) == [4, 6]
    assert after_worked("saarland-32", (15, 1))[1].rewards[0].tolist() == [-1, 1, -1, 1]


def test_lapping_starts_the_winner_of_a_game_with_its_surplus():
    batch, step = after_hand("standard:games_to_win=2,lapping=true", (9, 7), "hearts alone")
    assert (score_of(batch), batch.view().situation().dealer, step.terminated[0]) == ([3, 0], 0, False)


def test_a_lap_never_wins_a_game_outright():
    assert score_of(after_hand("standard:games_to_win=2,lapping=true,target=2", (1, 0), "hearts alone")[0]) == [1, 0]


def test_a_series_ends_with_the_second_game_won():
    batch, _ = play("standard:target=1,games_to_win=2", DEAL, episode="match")
    won = [0, 0]
    while max(won) < 2:
        step = finish(batch)
        won[batch.finished().points[0].argmax()] += 1
        assert step.terminated[0] == (max(won) == 2)
    assert step.rewards[0, :2].tolist() == [1 if games == 2 else -1 for games in won]


@pytest.mark.parametrize(("score", "reward"), [((30, 0), 1), ((0, 4), 0), ((0, 5), -1)])
def test_a_match_of_fixed_length_goes_to_the_higher_score_or_is_drawn(score, reward):
    batch, step = after_hand("columbus:deals=2", score, "hearts alone")
    assert not step.terminated[0]
    step = pass_out(batch)
    assert (step.terminated[0], step.truncated[0], *step.rewards[0, :2]) == (True, False, reward, -reward)


@pytest.mark.parametrize("preset", ["columbus", "two-hand-bid", "cutthroat-5"])
def test_endless_passing_moves_the_deal_left_until_the_match_is_truncated(preset):
    batch, _ = play(preset, sweep_deal(preset), episode="match")
    for hand in range(1, 201):
        step = pass_out(batch)
        assert batch.finished().dealer[0] == (hand - 2) % batch.rules.seats
        assert (step.truncated[0], step.terminated[0], step.rewards.any()) == (hand == 200, False, False)


def test_a_win_on_the_last_hand_allowed_is_not_a_truncation():
    step = after_hand("standard:max_hands=1", (9, 0), "hearts alone")[1]
    assert (step.terminated[0], step.truncated[0]) == (True, False)

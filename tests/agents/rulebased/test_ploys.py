"""Each ploy, on the book's worked example where it gives one, and on a near miss. The dealer is seat 3."""

import pytest

from euchre_env import agents
from euchre_env.agents.rulebased.ploys.catalogue import PLOYS

from support.staging import decision, stage

AROUND = "pass pass pass pass"
TO_DEALER = "pass pass pass"
DEALER_TAKES = f"{TO_DEALER} hearts partner 9s"
HEARTS_BY_FIRST = f"{AROUND} hearts partner"
THIRD_ALONE = "pass pass hearts alone"
RUBBISH = "9c Tc 9s Qs Td"


def example(ploy, plays, upcard, moves="", but=None, **setting):
    """``but`` changes the setting just enough to silence the ploy."""
    setting |= {"upcard": upcard, "moves": moves}
    return pytest.param(ploy, plays.split(), setting, setting | but, id=ploy)


EXAMPLES = [
    example("order_at_the_bridge", "hearts", "9h", first=RUBBISH, score=(9, 6), but={"score": (9, 8)}),
    example(
        "order_at_the_bridge", "hearts", "9h", first="Jd 9c Tc 9s Qs", score=(9, 7), but={"first": "Jd Th Tc 9s Qs"}
    ),
    example("strict_coup", "hearts", "9h", first=RUBBISH, score=(0, 7), but={"score": (0, 5)}),
    example("columbus_coup", "hearts", "Jh", first=RUBBISH, score=(2, 6), but={"upcard": "Kh"}),
    example("columbus_coup", "hearts", "Jh", first="Jc Js Ac Kc As", score=(2, 7), but={"score": (2, 8)}),
    example("bubinski", "hearts", "Jh", first=RUBBISH, score=(6, 3), but={"score": (6, 4)}),
    example(
        "third_seat_response", "hearts", "9h", "pass pass", third="Jh Ac 9c 9s 9d", score=(9, 6), but={"score": (9, 2)}
    ),
    example("no_gnawbone_gaffe", "pass", "Jh", "pass", second=RUBBISH, score=(6, 0), but={"second": "Ah Kh 9c 9s 9d"}),
    example("never_order_a_bower", "pass", "Jh", "pass", second="Ah Kh 9h 9c 9s", but={"score": (0, 8)}),
    example("never_order_a_bower", "pass", "Jh", "pass", second="Ah Kh 9c 9s 9d", but={"second": "Jd Ah Kh Qh Ac"}),
    example("never_turn_down_a_bower", "hearts", "Jh", TO_DEALER, dealer="9h 9c Tc 9s Td", but={"score": (8, 0)}),
    example(
        "never_turn_down_a_bower", "hearts", "Jh", TO_DEALER, dealer="9h Jc 9d Ts Td", but={"dealer": "9h Jc Jd Ts Td"}
    ),
    example("dealer_cannot_pass", "hearts", "Jh", TO_DEALER, dealer="Ac As 9d Td Qd", but={"rules": "michigan"}),
    example("dealer_cannot_pass", "hearts", "Jh", TO_DEALER, dealer="Kc Qs 9d Td Qd", but={"upcard": "Ah"}),
    example("bloomington", "hearts", "9h", TO_DEALER, dealer="Jc 9s Tc 9d Td", score=(6, 0), but={"score": (8, 0)}),
    example(
        "older_bloomington", "hearts", "9h", TO_DEALER, dealer=RUBBISH, score=(7, 0), but={"dealer": "Jc 9s Tc 9d Td"}
    ),
    example("three_sure_tricks", "hearts", "9h", first="Jh Jd Ah 9c 9s", but={"first": "Jh Jd Kh 9c 9s"}),
    example("three_sure_tricks", "alone", "9h", "hearts", first="Jh Jd Ah 9c 9s", but={"first": "Jh Jd Kh 9c 9s"}),
    example("two_sure_tricks", "clubs spades", "9h", AROUND, first="Jc Js 9d Td Th", but={"first": "Jc Ac 9d Td Th"}),
    example("wait_for_next", "pass", "9h", first="Jh Ah Ad 9c Tc", but={"first": "Jh Ah As 9c Tc"}),
    example("next", "diamonds", "9h", AROUND, first="Jh Ah Ad 9c Tc", but={"first": "Th Ah As 9c Tc"}),
    example("second_seat_quiet", "pass", "9h", "pass", second="Jh Th Ac 9c 9s", but={"score": (0, 8)}),
    example("second_seat_speaks", "diamonds", "9h", f"{AROUND} pass", second="Jd Ac 9c 9s Th", but={"second": RUBBISH}),
    example("cross", "clubs spades", "9h", f"{AROUND} pass", second="Th Qh Kh 9d Td", but={"moves": AROUND}),
    example(
        "third_seat_needs_more", "pass", "9d", "pass pass", third="Jh Kd Qd As 9s", but={"third": "Jd Kd Qd As 9s"}
    ),
    example(
        "not_alone_at_eight", "partner", "9h", "hearts", first="Jh Jd Ah Kh Qh", score=(8, 0), but={"score": (7, 0)}
    ),
    example(
        "keep_partner_off_lead", "alone", "9s", f"{AROUND} hearts", first="Jd Ah Kh Ac As", score=(8, 0),
        but={"first": "Jh Jd Ah Kh As"},
    ),
    example(
        "keep_partner_off_lead", "alone", "Qh", f"{TO_DEALER} hearts", dealer="Jh Jd Ac Kc 9s", score=(0, 8),
        but={"score": (0, 9)},
    ),
    example(
        "alone_for_stakes", "alone", "9h", "hearts", first="Jh Jd Ah Kh Qh", score=(9, 0), rules="standard:money=true",
        but={"rules": "standard"},
    ),
    example(
        "brownstown_discard", "Ks", "9h", f"{THIRD_ALONE} 9s", second="9s", dealer="Ks 9d 9c Tc Qc", rules="columbus",
        but={"dealer": "Ks Qs 9d Tc Qc"},
    ),
    example("discard_next", "Kd", "9h", THIRD_ALONE, dealer="Kd 9s 9c Tc Qc", but={"dealer": "Ad 9s 9c Tc Qc"}),
    example(
        "discard_singleton", "Ks", "9h", f"{TO_DEALER} hearts partner", dealer="Jh Ah Ks 9c Tc",
        but={"dealer": "Jh Ah As 9c Tc"},
    ),
    example(
        "second_hand_low", "Ks", "9s", f"{HEARTS_BY_FIRST} Qc", first="Qc Kc", second="Ad Td Ks Th 9h",
        but={"moves": f"{HEARTS_BY_FIRST} Kc"},
    ),
    example(
        "save_the_only_trump", "9d Td Qd Ts", "9h", f"{DEALER_TAKES} Qc", first="Qc", second="Kh 9d Td Qd Ts",
        dealer="9s", but={"second": "Jd 9d Td Qd Ts"},
    ),
    example(
        "high_low", "Jh", "9h", f"{DEALER_TAKES} Ac", first="Ac", second="Jh Th 9d Td Ts", dealer="9s",
        but={"second": "Jh Th Qh Td Ts"},
    ),
    example(
        "high_low", "Th", "9h", f"{DEALER_TAKES} Ac Jh 9c Tc", first="Ac", second="Jh Th Ad Td Ts", third="9c",
        dealer="9s Tc", but={"moves": f"{DEALER_TAKES} Ac Th 9c Tc"},
    ),
    example(
        "spare_partners_ace", "9d Td Ts", "9s", f"{HEARTS_BY_FIRST} Ac 9c", first="Ac Kc", second="9c",
        third="Qh Th 9d Td Ts", but={"moves": f"{HEARTS_BY_FIRST} Kc 9c"},
    ),
    example(
        "shufelt", "Qh", "9s", f"{HEARTS_BY_FIRST} Ac 9c", first="Ac", second="9c", third="Qh 9h 9d Td Ts",
        but={"third": "Qd 9h 9d Td Ts"},
    ),
    example(
        "end_play_duck", "Qs", "9s", f"{HEARTS_BY_FIRST} 9c Ac Tc Qc Ks Ts Js As Td 9d", first="9c As Td",
        second="Ac Ks 9d", third="Tc Ts Jh Ah Qs", dealer="Qc Js", but={"third": "Tc Ts Jh Jd Qs"},
    ),
    example(
        "finesse", "Ad", "Jd", f"{TO_DEALER} diamonds partner 9c 9s As Ts Tc Qd Kd", first="9s", second="As Qd",
        third="Ts Kd", dealer="Ad Ah 9c Tc Qc", but={"dealer": "Jh Ah 9c Tc Qc"},
    ),
    example(
        "end_play_lead", "Kc", "9s", f"{HEARTS_BY_FIRST} As Ts Qs Ks", first="As Jh Kh Kc 9d", second="Ts", third="Qs",
        dealer="Ks", but={"first": "As Jh Kh Ac 9d"},
    ),
    example(
        "next_against_third_seat", "9d", "9h", f"{THIRD_ALONE} 9s", second="9d Ac As Tc Qc", dealer="9s",
        but={"second": "Jd Ac As Tc Qc"},
    ),
    example(
        "lead_against_loner", "9c Tc Qc", "9h", f"{TO_DEALER} hearts alone 9s", first="As 9c Tc Qc Th", dealer="9s",
        but={"moves": DEALER_TAKES},
    ),
    example(
        "lead_against_loner", "As Ad", "9h", f"{TO_DEALER} hearts alone 9s", first="As Ad 9c Tc Qc", dealer="9s",
        but={"moves": DEALER_TAKES},
    ),
    example(
        "lead_against_loner", "As", "9h", f"{TO_DEALER} hearts alone 9s", first="As Kd 9d Tc Qc", dealer="9s",
        but={"moves": DEALER_TAKES},
    ),
    example(
        "low_trump_after_next", "9d", "9h", f"{AROUND} diamonds partner", first="Jh 9d Ac 9c 9s", but={"upcard": "Ts"}
    ),
    example(
        "trump_to_third_seat", "9d", "9h", f"{AROUND} pass pass diamonds partner", first="9d Ac As Tc Ts",
        but={"moves": f"{AROUND} pass diamonds partner"},
    ),
    example(
        "defenders_trump_lead", "Th Qh Kh", "9h", DEALER_TAKES, first="Th Qh Kh Ac 9d", dealer="9s",
        but={"first": "Th Qh Kd Ac 9d"},
    ),
    example(
        "b_there", "Qc", "9h", f"{DEALER_TAKES} 9c Tc Ac Jc", first="9c", second="Tc", third="Ac Qc As Ad Td",
        dealer="9s Jc", but={"moves": "pass hearts partner 9s 9c Tc Ac Jc"},
    ),
    example(
        "mirror_b_there", "Qc", "9h", "pass hearts partner 9s Ac Tc 9c Jc", first="Ac Qc As Ad Td", second="Tc",
        third="9c", dealer="9s Jc", but={"moves": f"{DEALER_TAKES} Ac Tc 9c Jc"},
    ),
    example(
        "woods", "Qc", "9h", f"{DEALER_TAKES} Ac Tc 9c Jc", first="Ac Qc As Ad Td", second="Tc", third="9c",
        dealer="9s Jc", but={"moves": "hearts partner 9s Ac Tc 9c Jc"},
    ),
    example(
        "woods", "Th", "9h", f"{DEALER_TAKES} Ac Tc 9c Jc Kc Qc", first="Ac Kc Kd", second="Tc Qc Qd",
        third="9c Th Ah Ts Qs", dealer="9s Jc", but={"moves": f"{DEALER_TAKES} Ac Tc 9c Jc Kd Qd"},
    ),
    example(
        "squeeze", "Jh Jd Ah", "9s", f"{AROUND} hearts alone", first="Jh Jd Ah Ac 9d", but={"first": "Jh Jd Ah 9c 9d"}
    ),
    example(
        "away_from_king", "9c", "9h", DEALER_TAKES, first="Kc 9c Td Qs Th", dealer="9s", but={"first": "Kc 9c Tc Qs Th"}
    ),
    example("away_from_king", "9h", "9s", HEARTS_BY_FIRST, first="Kh 9h Ac Ad Ts", but={"first": "Ah 9h Ac Ad Ts"}),
    example(
        "lead_trump", "Qh", "9s", HEARTS_BY_FIRST, first="Qh Ac Ad Td Ts",
        but={"moves": f"{AROUND} pass hearts partner"},
    ),
    example(
        "not_the_suit_turned_down", "9c Tc Td Qd", "9s", f"{AROUND} pass hearts partner", first="As 9c Tc Td Qd",
        but={"upcard": "9h", "moves": "pass hearts partner 9s", "dealer": "9s"},
    ),
    example(
        "not_a_suit_twice", "9d Td Ts", "9h", f"{DEALER_TAKES} Ac Tc 9c Jc", first="Ac Kc 9d Td Ts", second="Tc",
        third="9c", dealer="9s Jc", but={"first": "Ac Kc Qc Th Qh"},
    ),
]  # fmt: skip


@pytest.mark.parametrize(("ploy", "plays", "setting", "near_miss"), EXAMPLES)
def test_a_ploy_fires_on_its_example_and_not_on_a_near_miss(ploy, plays, setting, near_miss):
    batch, other = stage(**setting), stage(**near_miss)
    spec = f"columbus:{ploy}=true"
    assert agents.load(spec, batch.rules).advise(batch.view()).ploy[0] == ploy
    assert decision(spec, batch) in plays
    assert decision(f"{spec},ploys=false,over=random", batch) in plays
    assert not agents.load(spec, other.rules).triggers(other.view())[ploy][0]


def test_every_ploy_has_an_example():
    assert {example.values[0] for example in EXAMPLES} == {ploy.name for ploy in PLOYS}


def test_the_hand_that_is_too_weak_at_third_seat_is_a_pickup_for_the_dealer():
    assert decision("columbus", stage("Qd", TO_DEALER, dealer="Jh Kd As 9s 9c")) == "diamonds"


def test_shufelt_forgets_second_hand_low():
    batch = stage("9s", f"{HEARTS_BY_FIRST} Qc", first="Qc", second="Ad Td Ks Th 9h")
    assert decision("columbus:shufelt=true", batch) == "9h"

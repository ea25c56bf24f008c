"""Hands worked out from the rule book, one or more for each preset.

A move is ``seat:action``, with every legal action in brackets at the telling points. ``|`` starts a trick.
"""

import re
from typing import NamedTuple

from euchre_env import BatchEnv, Deal


class Worked(NamedTuple):
    preset: str
    deal: Deal
    script: str
    tricks: list[int]  # by seat
    rewards: list[float]


def follow(rules, deal, script, **options):
    """Play a script at a lone table, checking who moves and what is legal. Returns the batch and its last step."""
    batch = BatchEnv(1, rules, autoreset=False, **options)
    step, names = batch.reset([deal]), batch.action_names
    for seat, action, legal in re.findall(r"(\d):([\w-]+)(?:\[(.*?)\])?", script):
        assert not step.hand_over[0], f"the hand ended before {seat}:{action}"
        assert step.player[0] == int(seat), f"{seat}:{action}"
        if legal:
            assert {name for name, ok in zip(names, step.action_mask[0], strict=True) if ok} == set(legal.split())
        step = batch.step([names.index(action)])
    return batch, step


FOUR = ["Ac Kc Jd 9s Ts", "Jh Ah Ad Qc As", "9h Th Kd Qs Ks", "Qh 9c Tc 9d Js"]
FIVE = ["8c Kd 9s Ts 8s", "Jh Jd Ah Kh 8d", "9c Tc 9d Qs 8h", "Qc Kc Td Ks 9h", "Ad Ac Qd As Js"]
SIX = ["7c 8c 7d 8d 7s", "Jh Jd Ah Kh Ac", "9c Tc 9d Td 7h", "Qc Kc Qd Kd 8h", "8s 9s Ts Qs 9h", "Jc Ad Js Ks As"]
PINOCHLE = ["Ac Jh 9d 9s Ts", "Ac Jh Td Qs Qs", "9c Jd Ad As Kc", "Tc Jd Kd Ks Qc", "Qc Ah Ad As Kc", "Kh 9c Qd Js Tc"]
DEAL = Deal(3, FOUR, "Kh")
TWELVE = Deal(1, ["Ac Kc Qc Jc  Ah Kh Qh Jh  9d Td 9s Ts", "Ad Kd Qd Jd  As Ks Qs Js  9c Tc 9h Th"])

# Hearts are trump on DEAL, and the dealer has discarded the nine of diamonds.
FOUR_HAND_PLAY = """
    | 0:Ac 1:Qc[Qc] 2:9h[9h Th Kd Qs Ks] 3:9c[9c Tc] | 2:Kd 3:Qh[Qh Kh Tc Js] 0:9s[Kc Jd 9s Ts] 1:Ad[Ad]
    | 3:Kh 0:Jd[Jd] 1:Jh[Jh Ah] 2:Th | 1:Ah 2:Qs 3:Tc 0:Kc | 1:As 2:Ks 3:Js 0:Ts"""
# Diamonds are trump on TWELVE, and the dealer takes three of the first four tricks.
TWELVE_OPENING = "| 0:Ah 1:Qd | 1:Jd 0:9d[Jh 9d] | 1:Ad 0:Jh[Jh] | 0:Ts 1:As"
NINE_TRICKS = f"""{TWELVE_OPENING} | 1:Ks 0:Kh | 1:Kd 0:Td[Td] | 1:Qs 0:Qh | 1:Js 0:9s[9s] | 1:Th 0:Jc | 1:9h 0:Qc
    | 1:9c 0:Kc | 0:Ac 1:Tc"""
TEN_TRICKS = f"""{TWELVE_OPENING} | 1:Ks 0:Jc | 1:Qs 0:Qc | 1:Js 0:Kc | 1:Kd 0:Ac[Ac Kh Qh] | 1:9c 0:Kh | 1:Tc 0:Qh
    | 1:Th 0:9s | 1:9h 0:Td"""

WORKED = {
    "standard": Worked(
        "standard",
        DEAL,
        f"0:pass[pass hearts] 1:hearts 1:partner[alone partner] 3:9d[Qh 9c Tc 9d Js] {FOUR_HAND_PLAY}",
        [0, 3, 1, 1],
        [-1, 1, -1, 1],
    ),
    "columbus: the dealer sees the lead, discards to a void and ruffs": Worked(
        "columbus",
        DEAL,
        """0:pass 1:pass 2:hearts 2:alone | 1:Ad 3:9d[Qh 9c Tc 9d Js] 2:Kd[Kd] 3:Qh[Qh Kh 9c Tc Js]
        | 3:Kh 1:Ah 2:9h | 1:Jh 2:Th 3:9c | 1:As 2:Qs 3:Js | 1:Qc 2:Ks 3:Tc""",
        [0, 4, 0, 1],
        [-2, 2, -2, 2],
    ),
    "columbus: thrown in": Worked(
        "columbus",
        DEAL,
        "0:pass 1:pass 2:pass 3:pass 0:pass 1:pass 2:pass 3:pass[pass clubs diamonds spades]",
        [0, 0, 0, 0],
        [0, 0, 0, 0],
    ),
    "classic: a march": Worked(
        "classic",
        Deal(3, ["Jc Js Ac 7d 8h", "7c 8d Ad Kh 7s", "Kc Qc Ah As 9h", "8c 9d Qh Ks 8s"], "Td"),
        """0:pass 1:pass 2:pass 3:pass 0:clubs[pass clubs hearts spades] | 0:Jc 1:7c 2:Qc 3:8c | 0:8h 1:Kh 2:Ah 3:Qh
        | 2:As 3:8s 0:7d[Js Ac 7d] 1:7s | 2:Kc 3:9d 0:Js[Js Ac] 1:8d | 0:Ac 1:Ad 2:9h 3:Ks""",
        [3, 0, 2, 0],
        [2, -2, 2, -2],
    ),
    "michigan: the left bower does not let the dealer pick up, and then he is stuck": Worked(
        "michigan",
        Deal(0, FOUR, "Kh"),
        """1:pass 2:pass 3:pass 0:pass[pass] 1:pass 2:pass 3:pass 0:spades[clubs diamonds spades] 0:partner
        | 1:Ad 2:Kd 3:9d 0:Jd[Jd] | 1:Jh 2:9h 3:Qh 0:9s | 0:Ac 1:Qc 2:Th 3:9c | 0:Ts 1:As 2:Qs 3:Js[Js]
        | 3:Tc 0:Kc 1:Ah 2:Ks""",
        [2, 1, 1, 1],
        [1, -1, 1, -1],
    ),
    "canadian: four tricks alone score one": Worked(
        "canadian",
        DEAL,
        """0:pass 1:hearts 1:alone[alone] | 0:Ac 1:Qc 2:Qs | 0:Kc 1:Ah 2:9h | 1:Jh 2:Th 0:Jd | 1:As 2:Ks 0:9s
        | 1:Ad 2:Kd 0:Ts""",
        [1, 4, 0, 0],
        [-1, 1, -1, 1],
    ),
    "british: a blind call, euchred by a lone defender": Worked(
        "british",
        Deal(3, FOUR, "Jk"),
        """3:hearts[clubs diamonds hearts spades] 3:alone 3:9d[Qh 9c Tc 9d Js] 0:partner[alone partner] 2:alone
        | 2:Ks 3:Js | 2:9h 3:Jk[Jk Qh] | 3:9c 2:Th | 2:Qs 3:Tc | 2:Kd 3:Qh""",
        [0, 0, 3, 2],
        [4, -4, 4, -4],
    ),
    "openspiel: a lone march": Worked(
        "openspiel",
        DEAL,
        """0:pass 1:hearts 3:9d 1:alone | 0:9s 1:As 2:Qs | 1:Jh 2:9h 0:Jd | 1:Ah 2:Th 0:Ac | 1:Ad 2:Kd 0:Kc
        | 1:Qc 2:Ks 0:Ts""",
        [0, 5, 0, 0],
        [-4, 4, -4, 4],
    ),
    "two-hand: no lone bonus": Worked(
        "two-hand",
        Deal(1, FOUR[:2], "Kh"),
        "0:pass 1:hearts 1:Qc | 0:Ac 1:Kh | 1:Jh 0:Jd[Jd] | 1:Ah 0:Kc | 1:As 0:9s[9s Ts] | 1:Ad 0:Ts",
        [0, 5],
        [-2, 2],
    ),
    "two-hand-bid: six tricks on a bid of seven": Worked(
        "two-hand-bid",
        TWELVE,
        """0:bid-6 1:bid-7[pass bid-7 bid-8 bid-9 bid-10 bid-11 bid-12] 0:pass
        1:no-trump[clubs diamonds hearts spades no-trump]
        | 0:Ah[Ac Kc Qc Jc Ah Kh Qh Jh] 1:As[Ad Kd Qd Jd As Ks Qs Js] | 0:Ac 1:9c[9c] | 0:9d 1:Jd[Ad Kd Qd Jd]
        | 1:Ks 0:Kh | 1:Ad 0:Td[Td] | 1:Tc 0:Jc | 0:Qh 1:Qs | 0:Jh 1:9h[9h] | 0:Kc 1:Qd | 0:9s 1:Js[Js]
        | 1:Kd 0:Qc | 1:Th 0:Ts""",
        [6, 6],
        [13, -13],
    ),
    "two-hand-bid: an opening pass is final, and overtricks count": Worked(
        "two-hand-bid", TWELVE, f"0:pass 1:bid-2 1:diamonds {NINE_TRICKS}", [3, 9], [-6, 6]
    ),
    "two-hand-bid: thrown in": Worked("two-hand-bid", TWELVE, "0:pass 1:pass", [0, 0], [0, 0]),
    "two-hand-call: nine tricks": Worked(
        "two-hand-call",
        TWELVE,
        f"0:pass[pass clubs diamonds hearts spades] 1:diamonds 1:partner {NINE_TRICKS}",
        [3, 9],
        [-1, 1],
    ),
    "two-hand-call: ten tricks": Worked(
        "two-hand-call", TWELVE, f"0:pass 1:diamonds 1:partner {TEN_TRICKS}", [2, 10], [-2, 2]
    ),
    "two-hand-call: a failed sweep": Worked(
        "two-hand-call", TWELVE, f"0:pass 1:diamonds 1:alone {TEN_TRICKS}", [2, 10], [2, -2]
    ),
    "tiny: one trick of two is a euchre": Worked(
        "tiny",
        Deal(1, ["Ac Jd", "Ah Qc"], "Kh"),
        "0:pass 1:hearts 1:Qc[Ah Qc] | 0:Jd 1:Kh[Ah Kh] | 0:Ac 1:Ah",
        [1, 1],
        [2, -2],
    ),
    "mini: two tricks of three make a point": Worked(
        "mini",
        Deal(1, ["Ac Jd Td", "Ah Ad Qc"], "Kh"),
        "0:pass 1:hearts 1:Qc | 0:Ac 1:Kh | 1:Ah 0:Jd[Jd] | 0:Td 1:Ad",
        [1, 2],
        [-1, 1],
    ),
    "cutthroat-3: a euchre pays each defender": Worked(
        "cutthroat-3",
        Deal(2, FOUR[:3], "Kh"),
        "0:pass 1:hearts 2:Qs | 0:Ac 1:Qc 2:Ks | 0:9s 1:As 2:9h | 2:Kd 0:Jd 1:Ad | 0:Kc 1:Ah 2:Th | 1:Jh 2:Kh 0:Ts",
        [2, 2, 1],
        [1, -2, 1],
    ),
    "cutthroat-5: a march": Worked(
        "cutthroat-5",
        Deal(4, SIX[:5], "Th"),
        """0:pass 1:hearts 4:8s | 0:7c 1:Ac 2:9c 3:Qc 4:9s | 1:Jh 2:7h 3:8h 4:9h 0:7d | 1:Jd 2:9d 3:Qd 4:Th[Th] 0:8d
        | 1:Ah 2:Td 3:Kd 4:Ts 0:7s | 1:Kh 2:Tc 3:Kc 4:Qs 0:8c""",
        [0, 5, 0, 0, 0],
        [-1.25, 5, -1.25, -1.25, -1.25],
    ),
    "six-hand: the first of two identical cards wins, and the upcard's twin may go": Worked(
        "six-hand",
        Deal(5, PINOCHLE, "Kh"),
        """0:hearts 0:partner 5:Kh[Kh 9c Qd Js Tc] | 0:Ac 1:Ac 2:9c 3:Tc 4:Qc 5:9c | 0:Jh 1:Jh 2:Jd[Jd] 3:Jd 4:Ah 5:Kh
        | 0:9d 1:Td 2:Ad 3:Kd 4:Ad 5:Qd | 2:As 3:Ks 4:As 5:Js 0:9s 1:Qs[Qs] | 2:Kc 3:Qc 4:Kc 5:Tc 0:Ts 1:Qs""",
        [2, 0, 3, 0, 0, 0],
        [2, -2, 2, -2, 2, -2],
    ),
    "call-ace-4: the partner is a neighbour": Worked(
        "call-ace-4",
        DEAL,
        f"0:pass 1:hearts 1:partner 3:9d 1:clubs[clubs diamonds spades] {FOUR_HAND_PLAY}",
        [0, 3, 1, 1],
        [2 / 3, 2 / 3, -2 / 3, -2 / 3],
    ),
    "call-ace-5: the ace is buried, so the king is the partner": Worked(
        "call-ace-5",
        Deal(4, FIVE, "Th"),
        """0:pass 1:hearts 1:partner 4:Ad 1:diamonds | 0:Kd 1:8d[8d] 2:9d 3:Td 4:Qd | 0:8c 1:Kh 2:9c 3:Qc 4:Ac
        | 1:Jh 2:8h 3:9h 4:Th 0:8s | 1:Jd 2:Tc 3:Kc 4:Js 0:9s | 1:Ah 2:Qs 3:Ks 4:As 0:Ts""",
        [1, 4, 0, 0, 0],
        [2.25, 2.25, -1.5, -1.5, -1.5],
    ),
    "call-ace-6: the maker calls his own ace and gets the lone score": Worked(
        "call-ace-6",
        Deal(5, SIX, "Th"),
        """0:pass 1:hearts 1:partner 5:Js 1:clubs | 0:7c 1:Ac 2:9c 3:Qc 4:9s 5:Jc | 1:Jh 2:7h 3:8h 4:9h 5:Th 0:7d
        | 1:Jd 2:9d 3:Qd 4:8s 5:Ad 0:8d | 1:Ah 2:Td 3:Kd 4:Ts 5:Ks 0:7s | 1:Kh 2:Tc 3:Kc 4:Qs 5:As 0:8c""",
        [0, 5, 0, 0, 0, 0],
        [-1.2, 6, -1.2, -1.2, -1.2, -1.2],
    ),
    "saarland-32: four tricks each is a failure": Worked(
        "saarland-32",
        Deal(
            3,
            [
                "Jh Jd Ah Kh 7c 8c 7d 7s",
                "7h 8h Ac Kc Ad As Qc 9d",
                "9h Th 9c Tc 8d Td 8s 9s",
                "Qh Jc Qd Kd Ts Js Qs Ks",
            ],
        ),
        """0:hearts[clubs diamonds hearts spades] | 0:Jh[Jh Jd Ah Kh] 1:7h 2:9h 3:Qh | 0:Jd 1:8h 2:Th 3:Ts
        | 0:Ah[Ah Kh 7c 8c 7d 7s] 1:9d 2:8d 3:Js | 0:Kh 1:Qc 2:8s 3:Qd | 0:7c 1:Ac 2:9c 3:Jc | 1:Kc 2:Tc 3:Qs 0:8c
        | 1:Ad 2:Td 3:Kd 0:7d | 1:As 2:9s 3:Ks 0:7s""",
        [4, 4, 0, 0],
        [-2, 2, -2, 2],
    ),
    "saarland-20: three tricks are enough": Worked(
        "saarland-20",
        Deal(3, ["Jh Th Ac Ts Td", "Jd Ah Kc Qs Qd", "Kh Tc Qc As Kd", "Qh Jc Js Ks Ad"]),
        """0:hearts | 0:Th[Jh Th] 1:Jd[Jd Ah] 2:Kh 3:Qh | 1:Qd 2:Kd 3:Ad 0:Td | 3:Ks 0:Ts 1:Qs 2:As
        | 2:Qc 3:Jc 0:Ac 1:Kc | 0:Jh 1:Ah 2:Tc 3:Js""",
        [2, 1, 1, 1],
        [1, -1, 1, -1],
    ),
    "hunsrueck: no bonus for a march": Worked(
        "hunsrueck",
        Deal(5, SIX, "Th"),
        """0:pass 1:pass 2:pass 3:pass 4:pass 5:pass 0:pass 1:pass 2:pass 3:pass 4:pass
        5:spades[pass clubs diamonds spades] | 0:7d[7c 8c 7d 8d 7s] 1:Jd[Jd] 2:9d 3:Qd 4:9h 5:Ad
        | 5:Js 0:7s 1:Jh 2:7h 3:8h 4:8s | 5:Jc 0:7c[7c 8c 8d] 1:Ac 2:9c 3:Qc 4:9s | 5:As 0:8c 1:Ah 2:Tc 3:Kc 4:Ts
        | 5:Ks 0:8d 1:Kh 2:Td 3:Kd 4:Qs""",
        [0, 0, 0, 0, 0, 5],
        [-1, 1, -1, 1, -1, 1],
    ),
}

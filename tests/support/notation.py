"""EGN and EMN records written out for tests."""

import json

# Seat 3 deals and turns up Kh. Jc, Jd and Qh are buried.
HANDS = ["9c Tc As Ks 9d", "Jh Ah Ad Qc Ts", "Kc Ac Td Qd 9s", "9h Th Kd Js Qs"]
# Seat 1 orders it up and the dealer discards Kd. Seats 0, 3, 1, 1 and 1 take the tricks.
TRICKS = "As Ts 9s Js, 9c Qc Ac 9h, Th 9d Jh Td, Ad Qd Qs Tc, Ah Kc Kh Ks"
# Seat 1 goes alone instead. Seats 0, 2, 1, 1 and 1 take them.
LONE_TRICKS = "As Ts 9s, 9c Qc Ac, Kc Tc Ah, Jh Td 9d, Ad Qd Ks"


def deal(calls="Pass Order", tricks=TRICKS, upcard="Kh", dealer=3, hands=None, **bidding):
    state = {"dealer": dealer, "upCard": upcard}
    if hands:
        state["playerCards"] = [hand.split() for hand in hands]
    phases = [{"phaseNumber": 0, "type": "EUCHRE_BIDDING", "calls": calls.split(), **bidding}]
    if tricks:
        cards = [trick.split() for trick in tricks.split(",")]
        phases.append({"phaseNumber": 1, "type": "TRICK_PLAY", "tricks": cards})
    return {"dealNumber": 0, "initialState": state, "phases": phases}


def game(*deals, score=(0, 0), players=("North", "East", "South", "West"), **ruleset):
    return {
        "fileType": "Euchre Game Notation",
        "version": "1.6",
        "metadata": {"players": list(players), "initialScore": list(score), "ruleset": ruleset},
        "deals": [each | {"dealNumber": number} for number, each in enumerate(deals)],
    }


def saved(folder, value, encoding="utf-8", name="game.egn"):
    path = folder / name
    path.write_text(json.dumps(value, ensure_ascii=False, indent=1), encoding=encoding)
    return path


def match(*seated, names=("Ann", "Bob", "Cy", "Di", "Ed"), **metadata):
    """From pairs of a game and its players' ids by seat, such as "abcd". An id is a name's initial."""
    players = [{"id": name[0].lower(), "name": name} for name in names]
    return {
        "fileType": "Euchre Match Notation",
        "version": "1.3",
        "metadata": {"players": players, **metadata},
        "games": [
            {"gameIndex": index, "playersOverride": list(ids), "gameData": value}
            for index, (value, ids) in enumerate(seated)
        ],
    }

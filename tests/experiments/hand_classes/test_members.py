"""A class's members and their features, against brute force over card names."""

from collections import Counter
from itertools import combinations, permutations

import numpy as np
import pytest
from scipy import stats

from euchre_env import EuchreError, Rules
from euchre_env.cards import SUIT_LETTERS, card_names
from euchre_env.experiments.hand_classes.features import features_of, strongest_suit
from euchre_env.experiments.hand_classes.members import HandClass

THREE_CARDS = Rules.of("two-hand:deck=20,hand_size=3")


def fits(card, word):
    return word == "??" or (card != "Jk" and all(wanted in ("?", has) for has, wanted in zip(card, word, strict=True)))


def brute_force(words, up, rules):
    names = card_names(rules.deck, rules.joker)
    pack = names * (rules.cards // len(names))
    return Counter(
        (tuple(sorted(pack[card] for card in hand)), pack[upcard])
        for hand in combinations(range(len(pack)), len(words))
        if any(
            all(fits(pack[card], word) for card, word in zip(order, words, strict=True)) for order in permutations(hand)
        )
        for upcard in range(len(pack))
        if upcard not in hand and pack[upcard] != "Jk" and fits(pack[upcard], up)
    )


def counted(hands, drawn):
    return Counter((tuple(sorted(cards)), up) for cards, up in hands.names_of(drawn))


@pytest.mark.parametrize(
    ("words", "up", "rules"),
    [
        ("A? ?h ??", "?h", THREE_CARDS),
        ("J? J? Jh", "J?", THREE_CARDS),
        ("?? J? ??", "??", Rules.of("two-hand:deck=20,hand_size=3,joker=true")),
        ("Jh ?h A?", "Jh", Rules.of("standard:deck=48")),
    ],
)
def test_each_member_is_listed_once(words, up, rules):
    hands = HandClass.matching(words.split(), up, rules)
    every = hands.draw(10**6, np.random.default_rng(0), distinct=True)
    assert counted(hands, every) == brute_force(words.split(), up, rules)


def test_a_hand_that_matches_in_two_ways_is_drawn_no_more_often():
    hands = HandClass.matching(["A?", "?h", "Th"], "?h", THREE_CARDS)
    counts = counted(hands, hands.draw(20_000, np.random.default_rng(0)))
    assert set(counts) == set(brute_force(["A?", "?h", "Th"], "?h", THREE_CARDS))
    assert stats.chisquare(list(counts.values())).pvalue > 0.001


def test_a_predicate_sees_each_hand_with_each_upcard():
    def holds_the_suit(cards, up):
        return all(card[1] == up[1] for card in cards)

    hands = HandClass.matching(["??"] * 3, "A?", THREE_CARDS).where(holds_the_suit)
    wanted = {member for member in brute_force(["??"] * 3, "A?", THREE_CARDS) if holds_the_suit(*member)}
    assert set(counted(hands, hands.draw(99, np.random.default_rng(0), distinct=True))) == wanted
    assert len(hands) == 4 * 4


def test_wildcards_as_people_type_them():
    typed, clean = (
        HandClass.matching(words, up, Rules())
        for words, up in ((["10?", "?♥️", "a?", "?", "?S"], " j? "), (["T?", "?h", "A?", "??", "?s"], "J?"))
    )
    assert np.array_equal(typed.hands, clean.hands)
    assert np.array_equal(typed.upcards, clean.upcards)


def test_a_class_too_large_to_list_is_refused():
    with pytest.raises(EuchreError, match="name more of the cards"):
        HandClass.matching(["??"] * 9, "??", Rules.of("two-hand:deck=32,hand_size=9"))


def test_features_agree_with_counting_by_name():
    rules, random = Rules.of("standard:joker=true"), np.random.default_rng(0)
    names = card_names(rules.deck, joker=True)
    hands, suits = random.random((300, len(names))).argsort()[:, :5], random.integers(4, size=300)
    for hand, suit, *found in zip(hands, suits, *features_of(rules, hands, suits), strict=True):
        cards, trump = [names[card] for card in hand], SUIT_LETTERS[suit]
        left = "J" + dict(zip("cdhs", "shdc", strict=True))[trump]
        side = [card for card in cards if card[1] != trump and card not in (left, "Jk")]
        bowers = (left in cards) + 2 * ("J" + trump in cards)
        aces = sum(card[0] == "A" for card in side)
        assert found == [5 - len(side), bowers, aces, len({card[1] for card in side}), "A" + trump in cards]


@pytest.mark.parametrize(("hand", "suit"), [("9c Tc As Ah Ad", "c"), ("9c Ts 9h Th Qh", "s"), ("Jc Ks Qc 9h Th", "c")])
def test_the_stronger_suit_is_the_longer_and_then_the_higher(hand, suit):
    cards = np.array([[card_names(24).index(card) for card in hand.split()]])
    assert SUIT_LETTERS[strongest_suit(Rules(), cards, np.array([[0, 3]]))[0]] == suit

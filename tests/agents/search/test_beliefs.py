"""Beliefs, against posteriors worked out in plain Python."""

from itertools import combinations

import numpy as np
import pytest

from euchre_env import PRESETS, Deal, agents
from euchre_env.errors import EuchreError

from support.playing import play, positions

SHORT = "two-hand:deck=20,hand_size=3"
SHORT_DEAL = Deal(dealer=1, hands=["As Ks Tc", "Qh Th Qd"], upcard="Ah")


def eager(situation):
    """Takes the upcard with two of its suit, and otherwise chooses the legal action that sorts first."""
    if situation.upcard[1] == "h" and "hearts" in situation.legal:
        return "hearts" if sum(card[1] == "h" for card in situation.hand) >= 2 else "pass"
    return min(situation.legal)


class Hesitant:
    """Orders hearts with a chance that grows with each one held, and otherwise moves at random."""

    def act(self, view):
        return self.probabilities(view).argmax(axis=1)

    def probabilities(self, view):
        names, chances = view.action_names, view.action_mask / view.action_mask.sum(axis=1, keepdims=True)
        hands = view.tables["hand"][np.arange(len(view)), view.seat]
        hearts = sum(hands >> card & 1 for card, name in enumerate(names[:20]) if name[1] == "h")
        bidding = view.action_mask[:, names.index("hearts")]
        chances[bidding, names.index("hearts")] = 0.1 + 0.25 * hearts[bidding]
        chances[bidding, names.index("pass")] = 0.9 - 0.25 * hearts[bidding]
        return chances


def unseen_cards(batch, deal, seat):
    return [name for name in batch.action_names[: batch.rules.deck] if name not in (*deal.hands[seat], deal.upcard)]


def assert_posterior(result, seat, weighted_hands):
    """``weighted_hands`` has every hand that the seat may now hold, with a weight in proportion to its chance."""
    total = sum(weight for _, weight in weighted_hands)
    names = result.worlds.action_names[: result.holds.shape[2]]
    exact = np.array([sum(weight for hand, weight in weighted_hands if name in hand) / total for name in names])
    error = np.sqrt(np.maximum(exact * (1 - exact), 0) / result.effective_size[0])
    assert result.effective_size[0] > 300
    assert (np.abs(result.holds[0, seat] - exact) <= 4.5 * error + 1e-9).all()


@pytest.mark.parametrize("noise", [0, 0.3])
def test_a_bid_and_a_hidden_discard_are_weighed(noise):
    batch, _ = play(SHORT, SHORT_DEAL, "pass hearts Qd")
    hands = []
    for dealt in combinations(unseen_cards(batch, SHORT_DEAL, 0), 3):
        ordering = (1 - noise) * (sum(card[1] == "h" for card in dealt) >= 2) + noise / 2
        for discard in dealt:
            hands.append(({*dealt, "Ah"} - {discard}, ordering * ((1 - noise) * (discard == min(dealt)) + noise / 3)))
    assert_posterior(agents.beliefs(batch.view(), eager, 10_000, noise=noise), 1, hands)


def test_a_sampled_policy_is_weighed_by_its_probabilities():
    batch, _ = play(SHORT, SHORT_DEAL, "pass hearts Qd As Qh")
    hands = []
    for dealt in combinations(unseen_cards(batch, SHORT_DEAL, 0), 3):
        for discard in dealt:
            held = {*dealt, "Ah"} - {discard}
            if "Qh" in held and not any(card[1] == "s" for card in held):
                hands.append((held - {"Qh"}, 0.1 + 0.25 * sum(card[1] == "h" for card in dealt)))
    assert_posterior(agents.beliefs(batch.view(seat=0), Hesitant(), 40_000, noise=0), 1, hands)


def test_a_hidden_swap_is_weighed():
    def swapper(situation):
        return "under" if "under" in situation.legal else "pass" if "pass" in situation.legal else min(situation.legal)

    deal = Deal(3, ["9c 9d Tc Ac Kc", "Jc Jd Jh Js Qc", "9h Td Th Ad Kd", "9s Ts Qs As Ks"], "Ah")
    batch, _ = play("standard:going_under=true", deal, "under 9c 9d Tc pass")
    unseen, hands = unseen_cards(batch, deal, 1), []
    for dealt in combinations(unseen, 5):
        low = sorted(card for card in dealt if card[0] in "9T")
        if len(low) >= 3:
            # Each of the other thirteen cards comes from the stock in three deals out of thirteen.
            hands += [({*dealt} - {*low[:3]}, 1)] + [({card}, 3 / 13) for card in unseen if card not in dealt]
    result = agents.beliefs(batch.view(), swapper, 6000, noise=0)
    deals = sum(weight for hand, weight in hands if len(hand) == 2)
    exact = [sum(weight for hand, weight in hands if name in hand) / deals for name in batch.action_names[:24]]
    assert np.abs(result.holds[0, 0] - exact).max() < 2.25 / np.sqrt(result.effective_size[0]) < 0.1


def test_the_seats_own_moves_are_not_evidence():
    batch, _ = play(SHORT, SHORT_DEAL, "hearts")  # which the policy would never do with this hand
    result = agents.beliefs(batch.view(seat=0), eager, 50, noise=0)
    assert result.effective_size == pytest.approx([50])


def test_noise_keeps_a_surprised_policy_from_ruling_out_every_world():
    batch, _ = play(SHORT, SHORT_DEAL, "pass hearts Qd")
    assert agents.beliefs(batch.view(), "passer", 20).weights == pytest.approx(np.full((1, 20), 1 / 20))
    with pytest.raises(EuchreError, match="none of the 20 worlds"):
        agents.beliefs(batch.view(), "passer", 20, noise=0)


@pytest.mark.parametrize("rules", [*PRESETS, "standard:going_under=true"])
def test_beliefs_add_up_at_tables_in_different_phases(rules):
    *_, (batch, _) = positions(rules, tables=8, steps=45, episode="match")
    result, seats = agents.beliefs(batch.view(), "random", 12), batch.rules.seats
    assert result.weights.sum(axis=1) == pytest.approx(np.ones(8))
    assert ((result.effective_size > 1 - 1e-9) & (result.effective_size < 12 + 1e-9)).all()
    assert (result.worlds.observe().observation == batch.observe().observation.repeat(12, axis=0)).all()

    truly_held = batch.tables["hand"][:, :seats, None] >> np.arange(result.holds.shape[2]) & 1
    movers = (np.arange(8), batch.tables["player"])
    assert result.holds[movers] == pytest.approx(truly_held[movers])
    if batch.rules.deck != 48:
        assert result.holds.sum(axis=2) == pytest.approx(truly_held.sum(axis=2))


def test_a_rows_beliefs_depend_on_nothing_else():
    *_, (batch, _) = positions("standard", tables=10, steps=15)
    together = agents.beliefs(batch.view(reveal=True), "random", 500, threads=2)
    alone = agents.beliefs(batch.view()[8], "random", 500, threads=1)
    assert alone.effective_size[0] < 499
    assert (together.weights[8] == alone.weights[0]).all()


def test_a_finished_hand_is_weighed_too():
    batch, _ = play(SHORT, SHORT_DEAL, "pass hearts Qd As Ah Qh Tc Th Ks")
    result = agents.beliefs(batch.view(seat=0), eager, 200, noise=0.001)
    assert 1 < result.effective_size[0] < 199  # some discards suit the policy, and others do not


@pytest.mark.parametrize("noise", [-0.1, 1.5, float("nan"), "a little", True])
def test_bad_noise_is_refused(noise):
    batch, _ = play(SHORT, SHORT_DEAL)
    with pytest.raises(EuchreError, match="noise must be"):
        agents.beliefs(batch.view(), "passer", 5, noise=noise)


@pytest.mark.parametrize(
    ("answer", "complaint"),
    [(lambda mask: mask[:, :3], "shape"), (lambda mask: mask * np.nan, "sum to 1"), (lambda mask: mask, "sum to 1")],
)
def test_bad_probabilities_are_refused(answer, complaint):
    policy = Hesitant()
    policy.probabilities = lambda view: answer(view.action_mask)
    batch, _ = play(SHORT, SHORT_DEAL, "pass")
    with pytest.raises(EuchreError, match=complaint):
        agents.beliefs(batch.view(), policy, 5)

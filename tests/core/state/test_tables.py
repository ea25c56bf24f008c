"""What batches, views and finished hands show of their tables, and the calls that copy or change them."""

import numpy as np
import pytest

from euchre_env import PRESETS, BatchEnv, EuchreError, Finished, Rules, View, agents
from euchre_env.agents.evaluation.playout import finish
from euchre_env.cards import CONTRACTS


def after(moves, rules="standard", size=50):
    batch, agent = BatchEnv(size, rules, autoreset=False), agents.load("random", rules)
    batch.deal()
    for _ in range(moves):
        batch.step(agent.act(batch.view()))
    return batch


@pytest.mark.parametrize("rules", PRESETS)
def test_the_properties_agree_with_the_situation(rules):
    batch = after(11, rules, size=12)
    view = batch.view()
    for tables in (batch, view):
        for row in range(len(batch)):
            seen, names = view.situation(row), tables.action_names
            assert tables.in_phase(seen.phase)[row]
            assert tables.choices[row] == len(seen.legal)
            assert tables.place_of(seen.seat)[row] == seen.position - 1
            assert tables.trump[row] == (CONTRACTS.index(seen.trump) if seen.trump else -1)
            assert tables.upcard[row] == (names.index(seen.upcard) if seen.upcard else -1)
            assert tuple(np.flatnonzero(tables.sitting_out[row])) == seen.sitting_out
            assert int(tables.hands[row, seen.seat]).bit_count() == len(seen.hand)
            assert tables.cards_played[row] == sum(map(len, (*seen.tricks, seen.trick)))
            assert tables.moves_made[row] == len(seen.bids) + tables.cards_played[row]


@pytest.mark.parametrize("rules", ["standard", "standard:brownstown=true"])
def test_the_winning_cards_account_for_every_trick(rules):
    batch = after(0, rules, size=300)
    finish(batch, agents.load("random", rules))
    hands = batch.finished()
    won = np.zeros_like(hands.tricks)
    for row, (tricks, cards) in enumerate(zip(hands.plays, hands.winning_cards, strict=True)):
        for trick, card in zip(tricks, cards[cards >= 0], strict=True):
            (winner,) = (seat for seat, name in trick if name == hands.action_names[card])
            won[row, winner] += 1
    assert np.array_equal(won, hands.tricks)


def test_tables_can_be_split_joined_and_written_back():
    batch = after(9)
    expected = batch.view().observation()
    assert np.array_equal(BatchEnv.concatenate([batch[:7], batch[7:]]).observe().observation, expected)
    assert np.array_equal(BatchEnv.from_tables("standard", batch[:].tables).view().observation(), expected)
    mixed = View.concatenate([batch.view(reveal=True)[:7], batch.view()[7:]])
    assert not mixed.revealed
    assert np.array_equal(mixed.hands, batch.view().hands)
    batch[[0, 1]] = batch[[3, 2]]
    assert np.array_equal(batch.view().observation()[:3], expected[[3, 2, 2]])


@pytest.mark.parametrize("spec", ["random", "heuristic", "champion"])
def test_an_agent_keeps_to_a_restricted_view(spec):
    view, agent = after(9).view(), agents.load(spec, threads=1)
    view = view[view.choices > 1]
    allowed = np.arange(len(view.action_names)) != agent.act(view)[:, None]
    assert (view.action_mask & allowed)[np.arange(len(view)), agent.act(view.restricted(allowed))].all()
    assert (view.choices > 1).all()  # the original is unchanged


def test_a_score_is_set_as_the_players_call_it():
    countdown = next(name for name in PRESETS if Rules.of(name).countdown)
    for rules in ("standard", countdown):
        batch = after(0, rules)
        score = [2 + side for side in range(batch.rules.sides)]
        assert batch.view().replace(score=score).situation().score == tuple(score)
        batch.set_score(score)
        assert batch.view().situation().score == tuple(score)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda batch: batch.set_score([10, 0]), "already over"),
        (lambda batch: batch.set_score([-1, 0]), "impossible"),
        (lambda batch: batch.set_score([0.5, 0]), "integer scores"),
        (lambda batch: batch.in_phase("plya"), "did you mean 'play'"),
        (lambda batch: batch.__setitem__([0], batch), "take a BatchEnv of 1"),
        (lambda batch: batch.view().restricted(np.zeros((50, 31))), "none of its legal actions"),
        (lambda batch: batch.view().restricted([True]), "shape"),
        (lambda batch: batch.view().replace(rules=Rules.of("six-hand")), "cannot replace"),
        (lambda batch: BatchEnv.concatenate([batch, after(0, "columbus")]), "cannot be mixed"),
        (lambda batch: Finished.concatenate([]), "nothing to concatenate"),
        (lambda batch: BatchEnv.from_tables("standard", batch.view().tables), "concealed"),
        (lambda batch: BatchEnv.from_tables("standard", np.zeros(3)), "table records"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(EuchreError, match=message):
        mistake(after(0))

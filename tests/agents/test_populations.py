import pickle
import shutil

import numpy as np
import pytest
from scipy import stats

from euchre_env import BatchEnv, EuchreError, agents
from euchre_env.agents.evaluation.playout import deal_episodes, play_out

from support import tiny
from support.commands import euchre_json
from support.playing import reshuffled, scattered


class Marked:
    """Plays its first legal action, and notes each episode and seat at which it is asked."""

    def __init__(self):
        self.seats = set()

    def act(self, view):
        self.seats |= set(zip(view.tables["episode_nonce"].tolist(), view.seat.tolist(), strict=True))
        return view.action_mask.argmax(axis=1)


def seats_taken(population, members, episodes=2000, episode="hand"):
    agent = agents.load(population)
    for _ in play_out(deal_episodes(agent.rules, np.arange(episodes), 0, "training", 1, episode), agent):
        pass
    return [member.seats for member in members]


def test_a_seat_keeps_its_member_for_the_whole_match():
    members = [Marked(), Marked()]
    first, second = seats_taken(agents.mix(members), members, 50, "match")
    assert not first & second
    assert len(first | second) == 200
    assert 70 < len(first) < 130


@pytest.mark.parametrize(
    ("build", "shares"),
    [
        (lambda a, b, c: agents.mix([a, b, c], [5, 0, 3]), [5 / 8, 0, 3 / 8]),
        (lambda a, b, c: [a, [b, c]], [1 / 2, 1 / 4, 1 / 4]),
        (lambda a, b, c: [agents.compose([a, b], [a, b]), c], [1 / 4, 1 / 4, 1 / 2]),
    ],
)
def test_members_are_drawn_by_their_weights(build, shares):
    members = [Marked(), Marked(), Marked()]
    counts = np.array([len(seats) for seats in seats_taken(build(*members), members)])
    assert all(
        stats.binomtest(count, counts.sum(), share).pvalue > 1e-3 for count, share in zip(counts, shares, strict=True)
    )


def test_seats_draw_independently_of_each_other_and_of_the_cards():
    population, batch = agents.load(["passer", "random"]), BatchEnv(4000)
    batch.deal()
    drawn = [population.member_of(batch.view(seat=seat)) for seat in range(4)]
    others = [*drawn[1:], batch.dealer % 2, batch.hands[:, 0] & 1]
    assert max(abs(np.corrcoef(drawn[0], other)[0, 1]) for other in others) < 0.06


def test_each_seed_of_an_environment_draws_its_own_partner():
    members = [Marked(), Marked()]
    env = agents.OneSeatEnv(partner=members, opponents=["passer", "heuristic", "random"])
    for seed in range(12):
        env.reset(seed=seed)
        env.step(env.action_masks().argmax())
    assert {seat for _, seat in members[0].seats} == {seat for _, seat in members[1].seats} == {2}
    assert not members[0].seats & members[1].seats


def test_a_population_scores_the_mean_of_its_members():
    options = {"deals": 20_000, "rules": "two-hand"}
    parts = [agents.match(spec, "heuristic", **options).points_per_hand for spec in ("random", "heuristic")]
    low, high = agents.match("3*random|heuristic", "heuristic", **options).ci95
    assert low < 0.75 * parts[0] + 0.25 * parts[1] < high < parts[0] / 2


def test_every_way_to_write_a_population_plays_alike():
    ways = [
        agents.mix(["heuristic", "cautious+passer"]),
        [["heuristic", "cautious+passer"]],
        "heuristic | cautious+passer",
    ]
    sizes = (4096, 6, 50)
    results = [agents.match(way, "passer", deals=60, batch_size=size) for way, size in zip(ways, sizes, strict=True)]
    assert results[0].reward == results[1].reward == results[2].reward
    printed = euchre_json("match", "3*heuristic|champion", "3*heuristic|champion", "--deals", 20)
    assert printed["ci95"] == [0, 0]
    members = printed["a"]["seats"][0]["members"]
    assert [(member["name"], member["share"]) for member in members] == [("heuristic", 0.75), ("champion", 0.25)]
    assert members[1]["sha256"]


def test_it_sees_no_hidden_card_and_needs_no_loading():
    batch, population = scattered("standard"), agents.mix(["heuristic", "random"])
    actions = population.act(batch.view())
    np.testing.assert_array_equal(actions, population.act(reshuffled(batch, np.random.default_rng(0)).view()))
    np.testing.assert_array_equal(actions, pickle.loads(pickle.dumps(population)).act(batch.view()))
    assert agents.match(population, "passer", deals=10, rules="six-hand").names[0] == "heuristic|random"


def test_beliefs_average_over_the_members():
    batch = BatchEnv(1, seed=1)
    batch.reset()
    batch.step([batch.action_names.index("pass")])
    # `passer` passes with any cards, so a world in which `heuristic` would call keeps half of the weight of the others.
    believed = agents.beliefs(batch.view(), "heuristic|passer", 40_000, noise=0)
    calls = agents.beliefs(batch.view(), "heuristic", 40_000, noise=0).weights[0] == 0
    assert calls.sum() > 300
    assert believed.weights[0, calls].mean() / believed.weights[0, ~calls].mean() == pytest.approx(0.5, abs=0.08)


@pytest.fixture(scope="module")
def seeds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a|b") / "seeds"
    for seed in range(2):
        tiny.train(folder / f"seed-{seed}", 300, seed=seed)
    return folder


def test_a_folder_of_runs_or_of_weights_is_a_population(seeds, tmp_path):
    hashes = [agents.load(run).describe()["sha256"] for run in sorted(seeds.iterdir())]
    for run in seeds.iterdir():
        shutil.copy(run / "weights.safetensors", tmp_path / f"{run.name}.safetensors")
    for spec in (seeds, str(seeds), f"{seeds}:sample=true", tmp_path):
        members = agents.load(spec).describe()["members"]
        assert [member["sha256"] for member in members] == hashes
        assert {member["play"] for member in members} == {"sampled" if "sample" in str(spec) else "greedy"}


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: agents.mix([]), "from 1 to"),
        (lambda: agents.mix(["passer"] * 1001), "from 1 to"),
        (lambda: agents.mix(["passer", "random"], [1]), "needs 2 weights"),
        *[
            (lambda weights=weights: agents.mix(["passer", "random"], weights), "must be numbers")
            for weights in ([0, 0], [-1, 2], [np.nan, 1], [np.inf, 1], ["1", 1])
        ],
        (lambda: agents.load("passer|heuristik"), "did you mean 'heuristic'"),
        (lambda: agents.load("passer|"), "unknown agent ''"),
        (lambda: agents.load("1.2.3*passer|random"), "a weight is a number"),
        (lambda: agents.load("-1*passer|random"), "none negative"),
        (lambda: agents.load(["passer", "pimc"], "cutthroat-3"), "two fixed sides"),
    ],
)
def test_a_bad_population_gets_a_clear_error(build, message):
    with pytest.raises(EuchreError, match=message):
        build()

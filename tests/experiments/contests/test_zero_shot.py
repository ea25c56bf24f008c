"""Candidates with held-out partners, and folders of runs in a league."""

import shutil

import numpy as np
import pytest
from scipy import stats

from euchre_env import EuchreError, agents, experiments
from euchre_env.agents.evaluation.duplicate import line_up
from euchre_env.agents.evaluation.schedule import Schedule
from euchre_env.experiments.contests.leagues import _summarise

from support.commands import euchre, euchre_json, mistake
from support.remembering import Witness
from support.tiny import train

CANDIDATES, PARTNERS = ["cautious", "heuristic"], ["passer", "balanced", "random"]


@pytest.mark.parametrize("length", [{"deals": 100}, {"matches": 20}])
def test_each_result_is_that_of_the_match(length):
    standings = experiments.zero_shot(CANDIDATES, PARTNERS, "three-trumps", **length)
    assert len(standings.results) == 6
    for (row, column), result in standings.results.items():
        assert result.ci95 == agents.match([CANDIDATES[row], PARTNERS[column]], "three-trumps", **length).ci95
    means = [np.mean([standings.results[row, column].mean for column in range(3)]) for row in range(2)]
    assert [rating.mean for rating in standings.ratings] == pytest.approx(means)
    assert standings.differences[0, 1].mean == pytest.approx(means[0] - means[1])


def test_differences_are_paired_by_deal():
    standings, schedule = experiments.zero_shot(CANDIDATES, PARTNERS, deals=3000), Schedule.of("standard", 3000)
    played = [[line_up(schedule, [one, other], "heuristic").play() for other in PARTNERS] for one in CANDIDATES]
    by_deal = np.mean([[np.concatenate([points for points, _ in each]) for each in row] for row in played], axis=1)
    paired, unpaired = (test(*by_deal).confidence_interval() for test in (stats.ttest_rel, stats.ttest_ind))
    assert standings.differences[0, 1].ci95 == pytest.approx(paired, abs=0.004)
    assert np.ptp(standings.differences[0, 1].ci95) < np.ptp(unpaired)


@pytest.mark.slow
@pytest.mark.parametrize(("partners", "deals"), [(2, 5), (2, 2000), (5, 2000)])
def test_the_intervals_cover(partners, deals):
    """Every pairing shares a deal's luck. Each partner is a draw from a population, and suits candidates unequally."""
    rng, skills, schedule = np.random.default_rng(0), np.array([0.1, -0.05]), Schedule.of("standard", deals)
    luck = np.concatenate([it for it, _ in line_up(Schedule.of("standard", 20_000), "heuristic", "cautious").play()])
    luck -= luck.mean()
    against, *players = (agents.load(lambda situation: "pass") for _ in range(3 + partners))
    covered = []
    for _ in range(1000):
        means = skills[:, None] + rng.normal(0, 0.1, partners) + rng.normal(0, 0.1, (2, partners))
        results = means[..., None] + 0.7 * rng.choice(luck, deals) + 0.3 * rng.choice(luck, (2, partners, deals))
        found, with_these = _summarise(schedule, players[:2], players[2:], results, against), means.mean(axis=1)
        truths = (
            (found.ratings[0], with_these[0]),
            (found.differences[0, 1], with_these[0] - with_these[1]),
            (found.ratings_over_partners[0], skills[0]),
            (found.differences_over_partners[0, 1], skills[0] - skills[1]),
        )
        covered.append([estimate.low <= truth <= estimate.high for estimate, truth in truths])
    print("coverage", np.mean(covered, axis=0))
    assert np.mean(covered, axis=0).min() >= 0.93  # three standard errors below 95%


@pytest.mark.parametrize("length", [{"deals": 30}, {"matches": 3}])
def test_agents_with_memory_play_in_every_role(length):
    """A witness raises if it is given another seat's or episode's memory, or misses a move or a hand."""
    candidate, partner, against = Witness(), agents.mix([Witness(), "passer"]), Witness()
    standings = experiments.zero_shot(candidate, [partner, "random"], against, **length)
    assert standings.results[0, 0].ci95 == agents.match([candidate, partner], against, **length).ci95


def test_the_command_takes_one_candidate_and_repeated_partners():
    words = ("league", "cautious", "--partners", "passer", "--partners", "random|balanced", "--deals=20")
    found = euchre_json(*words)
    assert (found["kind"], found["against"]["name"], found["differences"]) == ("zero_shot", "heuristic", [])
    assert [row["partner"] for row in found["results"]] == ["passer", "random|balanced"]
    assert np.ptp(found["ratings"][0]["ci95_over_partners"]) > np.ptp(found["ratings"][0]["ci95"])
    assert "P2: random|balanced" in euchre(*words)


def test_a_list_among_the_entrants_is_a_population():
    listed, written = (
        experiments.league([it, "heuristic"], deals=50) for it in (["passer", "random"], "passer|random")
    )
    assert listed.rows() == written.rows()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("passer random --partners passer", "passer is both a candidate and a partner"),
        ("passer --partners random|passer", "passer is both a candidate and a partner"),
        ("--partners passer", "at least one candidate"),
        ("passer --partners random --cross-play", "give one"),
        ("passer --partners random --rules cutthroat-3", "needs fixed partners"),
        ("passer --partners nobody", "unknown agent"),
    ],
)
def test_mistakes_leave_no_folder(tmp_path, words, message):
    assert message in mistake("league", *words.split(), "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.fixture(scope="module")
def seeds(tmp_path_factory):
    """A folder with two finished runs, and one that saved no weights."""
    folder = tmp_path_factory.mktemp("seeds")
    for seed in range(2):
        train(folder / f"seed-{seed}", decisions=1, seed=seed)
    (folder / "seed-2").mkdir()
    shutil.copy(folder / "seed-0" / "config.toml", folder / "seed-2")
    return folder


def test_a_folder_enters_each_finished_run(seeds):
    runs = [str(seeds / f"seed-{seed}") for seed in range(2)]
    standings = experiments.league(seeds, deals=20)
    assert standings.rows() == experiments.league(runs, deals=20).rows()
    assert [run.run for run in standings.unfinished] == [str(seeds / "seed-2")]
    assert "seed-2 is left out as unfinished" in euchre("league", "passer", "--partners", seeds, "--deals=2")
    sampled = experiments.zero_shot("passer", f"{seeds}:sample=true", deals=2).partners
    assert [(partner.name, partner.sampled) for partner in sampled] == [(f"{run}:sample=true", True) for run in runs]


def test_a_folder_of_weights_files_enters_each(seeds, tmp_path):
    for seed in range(2):
        shutil.copy(seeds / f"seed-{seed}" / "weights.safetensors", tmp_path / f"{seed}.safetensors")
    assert experiments.league(tmp_path, deals=20).results == experiments.league(seeds, deals=20).results


def test_a_copy_of_a_candidates_weights_is_not_held_out(seeds, tmp_path):
    copy = shutil.copy(seeds / "seed-1" / "weights.safetensors", tmp_path / "mine.safetensors")
    with pytest.raises(EuchreError, match="seed-1 is both a candidate and a partner"):
        experiments.zero_shot(copy, seeds)
    with pytest.raises(EuchreError, match="is both a candidate and a partner"):
        experiments.zero_shot(f"heuristic+{copy}", f"heuristic+{seeds / 'seed-1'}:sample=true")


def test_a_built_in_name_wins_over_a_folder_of_runs(seeds, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("passer", "cautious"):
        shutil.copytree(seeds, name)
    assert experiments.league(["passer", "cautious"], deals=2).names == ["passer", "cautious"]
    assert len(experiments.league(["./passer", "cautious"], deals=2).names) == 3


def test_a_folder_with_no_finished_run_is_refused(seeds, tmp_path):
    for name in "ab":
        shutil.copytree(seeds / "seed-2", tmp_path / name)
    with pytest.raises(EuchreError, match=r"every run of .* is unfinished"):
        experiments.league([tmp_path, "passer"])

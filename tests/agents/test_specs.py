"""Agent specs, users' own agents, and what every agent must do."""

import shutil

import numpy as np
import pytest

from euchre_env import PRESETS, BatchEnv, EuchreError, Rules, agents
from euchre_env.agents.nn.champion import CHAMPIONS
from euchre_env.layout import PHASES

from support.playing import reshuffled, scattered

BOT = """
import numpy as np

def first(situation):
    return situation.legal[0].upper()

def revokes(situation):
    return "2c"

def raises(situation):
    return {}["missing"]

class Batched:
    def act(self, view):
        return view.action_mask.argmax(axis=1)

class AlwaysZero:
    def act(self, view):
        return np.zeros(len(view), int)
"""


@pytest.fixture
def bot(tmp_path):
    path = tmp_path / "a+b: c" / "my bot.py"
    path.parent.mkdir()
    path.write_text(BOT)
    return path


def honest_agents(rules):
    specs = ["random", "passer", "heuristic", "casual", "ismcts:iterations=30"]
    specs += ["balanced"] * (Rules.of(rules).bidding == "upcard")
    specs += ["pimc:worlds=2"] * (Rules.of(rules).teams == "fixed")
    return specs + ["columbus", "champion", "champion:sample=true"] * (rules in PRESETS[:2])


@pytest.mark.parametrize("rules", PRESETS)
def test_reshuffling_the_unseen_cards_changes_no_decision(rules):
    batch = scattered(rules, tables=24)
    twin = reshuffled(batch, np.random.default_rng(0))
    assert (batch.tables["deck"] != twin.tables["deck"]).any()
    for spec in honest_agents(rules):
        agent = agents.load(spec, rules, threads=1)
        actions = agent.act(batch.view())
        assert batch.view().action_mask[np.arange(len(batch)), actions].all(), spec
        assert (actions == agent.act(twin.view())).all(), spec
        assert (actions == agent.act(twin.view(reveal=True))).all(), spec


@pytest.mark.parametrize("spec", ["passer", "champion:sample=true"])
def test_probabilities_are_how_often_it_acts(spec):
    view = scattered("standard", tables=12).view()[np.repeat(np.arange(12), 1500)]
    view.tables["nonce"] = np.arange(len(view))
    agent = agents.load(spec)
    shares = np.eye(31)[agent.act(view)].reshape(12, -1, 31).mean(axis=1)
    assert shares == pytest.approx(agent.probabilities(view[::1500]), abs=0.06)


def test_a_function_and_a_batched_act_play_alike(bot):
    view = scattered("standard").view()
    for name in ("first", "Batched"):
        assert (agents.load(f"{bot}:{name}").act(view) == view.action_mask.argmax(axis=1)).all()


def test_the_bidder_makes_every_decision_but_the_cards(bot):
    view = scattered("standard", tables=200).view()
    assert {PHASES[phase] for phase in view.phase} >= {"order", "alone", "discard", "play"}
    bids, cards = agents.load(f"{bot}:first").act(view), agents.load("pimc:worlds=2").act(view)
    composed = agents.load(f"{bot}:first+pimc:worlds=2").act(view)
    assert (composed == np.where(view.phase == PHASES.index("play"), cards, bids)).all()


def test_an_honest_half_is_shown_no_hidden_card():
    class Peeker:
        def act(self, view):
            assert not view.revealed
            assert (np.count_nonzero(view.tables["hand"], axis=1) <= 1).all()
            return view.action_mask.argmax(axis=1)

    result = agents.match(agents.compose("oracle", Peeker()), "passer", deals=5)
    assert result.names[0] == "oracle+Peeker (sees all hands)"


def test_paths_may_hold_colons_pluses_and_spaces(bot):
    weights = shutil.copy(CHAMPIONS["champion"], bot.parent / "x+y:z.safetensors")
    view = scattered("standard").view()
    expected = agents.load("heuristic+champion:sample=true").act(view)
    assert (agents.load(f"heuristic+{weights}:sample=true").act(view) == expected).all()


def test_idle_tables_and_empty_views_need_no_care():
    batch, agent = BatchEnv(8, autoreset=False), agents.load("heuristic")
    batch.reset()
    for _ in range(40):
        step = batch.step(agent.act(batch.view()))
    assert step.terminated.all()
    assert agent.act(batch.view()[[]]).shape == (0,)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("heurstic", "did you mean 'heuristic'"),
        ("passer+heurstic", "did you mean 'heuristic'"),
        ("passer+passer+passer", "joins two agents"),
        ("pimc:world=5", "did you mean 'worlds'"),
        ("pimc:worlds=0", "worlds=0"),
        ("runs/none", "no such file or run folder"),
        ("{bot}", "say which function"),
        ("{bot}:frist", "did you mean 'first'"),
        ("{bot}:revokes", r"chose '2c', which is illegal here:(.|\n)*upcard"),
        ("{bot}:raises", r"raised KeyError: 'missing' \(my bot.py, line 11\) at this hand"),
        ("{bot}:AlwaysZero", "chose 0, which is illegal"),
        ("x" * 5000, "at most 4096 characters"),
        (3, "is not an agent"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_mistake_is_named(bot, spec, message):
    with pytest.raises(EuchreError, match=message):
        agents.match(spec.format(bot=bot) if isinstance(spec, str) else spec, "passer", deals=4)


def test_a_file_that_cannot_be_imported_is_reported_with_the_line(bot):
    for code, message in [("\ndef (", r"SyntaxError.*my bot.py, line 2"), ("\n1 / 0", r"by zero \(my bot.py, line 2")]:
        bot.write_text(code)
        with pytest.raises(EuchreError, match=message):
            agents.load(f"{bot}:first")


def test_a_view_of_other_rules_is_refused():
    with pytest.raises(EuchreError, match="loaded for standard, and this view is of classic"):
        agents.load("heuristic").act(scattered("classic").view())

"""How the ploys are switched, and laid over another agent."""

import numpy as np
import pytest

from euchre_env import agents
from euchre_env.agents.base import Agent
from euchre_env.agents.rulebased.columbus import Columbus
from euchre_env.agents.rulebased.ploys.catalogue import PLOYS
from euchre_env.errors import EuchreError

from support.paths import ROOT
from support.playing import positions
from support.staging import decision, stage

ALL_ON = ",".join(f"{ploy.name}=true" for ploy in PLOYS)
COVERED = ["columbus", "michigan", "canadian", "british", "openspiel", "standard:loners=false,deals=4"]
COVERED += ["standard:no_trump=true,low_trump=true,going_under=true,defend_alone=always,loner_lead=loner_left"]


class Peeker(Agent):
    sees_all = True

    def choose(self, view):
        assert view.revealed
        return view.action_mask.argmax(axis=1)


@pytest.mark.parametrize("rules", COVERED)
def test_it_acts_legally_and_as_it_advises(rules):
    book, beneath = agents.load(f"columbus:{ALL_ON},over=random", rules), agents.load("random", rules)
    overruled = 0
    for batch, step in positions(rules, steps=120, episode="match"):
        view, rows = batch.view(), np.arange(len(batch))
        advice, wanted, actions = book.advise(view), beneath.act(view), book.act(view)
        assert step.action_mask[rows, actions].all()
        assert (actions == np.where(advice.allowed[rows, wanted], wanted, advice.action)).all()
        assert ((advice.ploy == "") == (advice.allowed == step.action_mask).all(axis=1)).all()
        overruled += (actions != wanted).sum()
    assert overruled > 100


def test_with_no_ploys_it_is_the_agent_beneath():
    result = agents.match("columbus:ploys=false", "heuristic", deals=200, threads=1)
    assert (result.points_per_hand, result.contest.call_counts[0]) == (0, result.contest.call_counts[1])


def test_it_beats_passer():
    assert agents.match("columbus", "passer", deals=1000, threads=1).ci95[0] > 0.7


def test_switches():
    names = {ploy.name for ploy in PLOYS}
    assert names - set(agents.load("columbus").ploys) == {"shufelt", "woods", "strict_coup", "older_bloomington"}
    assert agents.load("columbus:ploys=false,next=true,shufelt=true").ploys == ["next", "shufelt"]
    batch = stage("9h", "pass pass pass pass", first="9d 9c Tc 9s Ts")
    assert decision("columbus:over=passer", batch) == "diamonds"
    assert decision("columbus:over=passer,next=false", batch) == "pass"


def test_it_reports_the_agent_beneath():
    book = agents.load("columbus:ploys=false,cross=true,over=columbus:next=false;over=passer")
    assert book.sampled
    assert not agents.load("columbus").sampled
    assert book.describe()["options"] == {"ploys": ["cross"]}
    assert book.describe()["over"]["over"]["name"] == "passer"


def test_only_the_agent_beneath_sees_hidden_cards():
    honest = agents.load("columbus")
    book = Columbus.over(Peeker("peeker", honest.rules, 0, 1))
    assert book.describe()["sees_all"]
    for batch, step in positions("standard", steps=30):
        revealed = batch.view(reveal=True)
        assert step.action_mask[np.arange(len(batch)), book.act(revealed)].all()
        for advice in (book.advise(revealed), book.advise(batch.view())):
            assert all(map(np.array_equal, advice, honest.advise(batch.view())))
    with pytest.raises(EuchreError, match="sees all hands"):
        book.act(batch.view())


def test_what_a_ploy_rules_out_lends_its_probability_to_the_ploys_choice():
    batch = stage("9s", "pass pass pass pass pass hearts partner", first="As Ks Tc Td Qd")
    book = Columbus.over("random", ploys=False, not_the_suit_turned_down=True)
    chances = dict(zip(batch.action_names, book.probabilities(batch.view())[0], strict=True))
    choice = batch.action_names[book.advise(batch.view()).action[0]]
    expected = {"Tc": 0.2, "Td": 0.2, "Qd": 0.2, choice: 0.6}
    assert {name: chance for name, chance in chances.items() if chance} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("spec", "rules", "cause"),
    [
        ("columbus", "six-hand", "does not cover six-hand: columbus needs seats=4, deck=24"),
        ("columbus", "call-ace-4", "teams=fixed"),
        ("columbus", "classic", "deck=24"),
        ("columbus:shufeld=true", "standard", "did you mean 'shufelt'"),
        ("columbus:next=sometimes", "standard", "next='sometimes'"),
        ("columbus:over=pasar", "standard", "did you mean 'passer'"),
    ],
)
def test_a_mistake_is_refused_by_name(spec, rules, cause):
    with pytest.raises(EuchreError, match=cause):
        agents.load(spec, rules)


def test_advice_on_another_games_view_is_refused():
    with pytest.raises(EuchreError, match="was loaded for columbus"):
        agents.load("columbus", "columbus").advise(stage("9h").view())


def test_the_manual_lists_the_ploys_in_order():
    manual = (ROOT / "docs" / "ploys.md").read_text(encoding="utf-8")
    places = [manual.index(f"| `{ploy.name}` |") for ploy in PLOYS]
    assert places == sorted(places)

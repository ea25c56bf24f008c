"""A line-up plays each seat as that seat's own agent would."""

import numpy as np
import pytest

from euchre_env import EuchreError, agents
from euchre_env.agents.evaluation.lineups import agents_described, agents_in_words, lineup
from euchre_env.agents.evaluation.playout import deal_episodes, finish


@pytest.mark.parametrize(
    ("rules", "partner", "seat", "seated"),
    [
        ("standard", "passer", 0, "heuristic random passer random"),
        ("standard", "passer|cautious", 3, "random passer|cautious random heuristic"),
        ("standard", None, 1, "random heuristic random heuristic"),
        ("cutthroat-3", None, 1, "random heuristic random"),
    ],
)
def test_each_seat_is_played_by_its_agent(rules, partner, seat, seated):
    table = lineup(agents.load("heuristic", rules), partner, "random", seat)
    together, apart = (deal_episodes(table.rules, np.arange(200), 0, "tuning", 1) for _ in range(2))
    finish(together, table)
    players = [agents.load(spec, rules) for spec in seated.split()]
    finish(apart, players, np.tile(np.arange(len(players)), (200, 1)))
    assert (together.finished().history().actions == apart.finished().history().actions).all()


def test_one_agent_in_every_seat_is_that_agent():
    own = agents.load("heuristic")
    assert lineup(own) is lineup(own, "heuristic", "heuristic+heuristic") is own
    assert agents_in_words(own) == "heuristic in every seat"


def test_a_result_says_who_sat_where():
    table = lineup(agents.load("heuristic"), "passer", "random", seat=1)
    assert agents_in_words(table) == "heuristic in your seat, passer as your partner and random against you"
    names = {role: described["name"] for role, described in agents_described(table).items()}
    assert names == {"agent": "heuristic", "partner": "passer", "opponents": "random"}


def test_a_partner_needs_a_game_with_partners():
    with pytest.raises(EuchreError, match="fixed partnerships"):
        lineup(agents.load("heuristic", "cutthroat-3"), "random")

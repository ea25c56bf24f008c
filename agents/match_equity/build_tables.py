"""Building the equity tables that ship with the package.

Run it in a clone of the repository: ``python -m euchre_env.agents.match_equity.build_tables NAME...``. A name is
an agent, or a line-up written as ``OWN,PARTNER,OPPONENTS``.
"""

import json
import sys

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.lineups import lineup
from euchre_env.agents.match_equity.measure import measured, precise
from euchre_env.agents.match_equity.storage import SHIPPED, TABLES_FORMAT
from euchre_env.agents.match_equity.table import why_no_equity
from euchre_env.agents.specs import load, weights_of
from euchre_env.rules.definition import Rules
from euchre_env.rules.presets import PRESETS
from euchre_env.util.files import write_atomically

# Each is the minimum number of hands at a score, and the maximum 95% margin of an entry.
_FINEST, _FINE = (40_000, 0.002), (4000, 0.005)
_LINEUP = 12_000, 0.005  # about what `advise` needs at its default precision
_DEFAULT_PLAYERS = ("champion-v2", "heuristic-v1")


def games_of(name: str) -> list[Rules]:
    """Return the rules for which an agent's tables ship."""
    if "," in name:
        return [Rules()]
    if name.startswith("champion"):
        return list(weights_of(name).rules)
    if name.startswith("heuristic"):
        return [rules for rules in map(Rules.of, PRESETS) if not why_no_equity(rules)]
    return [Rules.of("standard"), Rules.of("columbus")]


def player_named(name: str, rules: Rules) -> Agent:
    """Load the agent or line-up that a file of tables is named after."""
    if "," not in name:
        return load(name, rules)
    own, partner, opponents = name.split(",")
    return lineup(load(own, rules), partner, opponents)


def ship(name: str) -> None:
    """Measure the tables of a built-in agent or line-up, and write them to its file in the package."""
    counts = {}
    for rules in games_of(name):
        is_default = name in _DEFAULT_PLAYERS and rules == Rules()
        hands, precision = _LINEUP if "," in name else _FINEST if is_default else _FINE
        counts[str(rules)] = precise(measured(player_named(name, rules), hands, seed=0), precision).counts.tolist()
    text = json.dumps({"format": TABLES_FORMAT, "counts": counts}, separators=(",", ":"))
    write_atomically(SHIPPED / f"{name}.json", f"{text}\n".encode())


if __name__ == "__main__":
    for agent in sys.argv[1:]:
        ship(agent)

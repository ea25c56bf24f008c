"""Options for a user's own agent, and what a subclass of `Agent` is given."""

from pathlib import Path

import pytest

from euchre_env import EuchreError, Rules, agents

from support.commands import euchre_json

SOURCE = """
from pathlib import Path
from euchre_env import agents

class Plain:
    def __init__(self, path="none", depth=1, rate=1, **others):
        self.given = dict(path=path, depth=depth, rate=rate, **others)
    def act(self, view):
        return view.action_mask.argmax(axis=1)

class Typed(Plain):
    def __init__(self, weights: Path, label: str = None, depth: "int" = 1):
        self.given = dict(weights=weights.read_text(), label=label, depth=depth)

class First(agents.Agent):
    def choose(self, view):
        return view.action_mask.argmax(axis=1)

class NoSuper(agents.Agent):
    def __init__(self, depth=1):
        self.depth, self.seats = depth, self.rules.seats
    def act(self, view):
        return view.action_mask.argmax(axis=1)

class BareSuper(First):
    def __init__(self, depth=1):
        super().__init__()
        self.depth = depth

class Standard(First):
    def __init__(self, name, rules, seed, threads, options=None, depth=1):
        super().__init__(name, rules, seed, threads, options)
        self.depth = depth

class Forwarding(First):
    def __init__(self, *arguments, depth=1, **keywords):
        super().__init__(*arguments, **keywords)
        self.depth = depth

class Declared(First):
    class Options(agents.Agent.Options):
        depth: int = 1
    def prepare(self):
        self.depth = self.options.depth

class Idle(agents.Agent):
    pass

def bot(s, place=0):
    return s.legal[place]

instance = Plain()
"""


@pytest.fixture(autouse=True)
def _my_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my.py").write_text(SOURCE)
    Path("seed3.pt").write_text("weights")


def test_options_become_keyword_arguments():
    given = agents.load("my.py:Plain:path=007, depth=-2,rate=1e-3,a=True,b=none,c=1.,d=nan,max-e=v1.2").policy.given
    assert given == {
        "path": "007",
        "depth": -2,
        "rate": 1e-3,
        "a": True,
        "b": None,
        "c": 1,
        "d": "nan",
        "max_e": "v1.2",
    }
    assert (type(given["depth"]), type(given["c"])) == (int, float)


def test_annotations_decide_the_type_and_the_result_records_the_options_and_files():
    spec = "my.py:Typed:weights=seed3.pt,label=12,depth=2"
    assert agents.load(spec).policy.given == {"weights": "weights", "label": "12", "depth": 2}
    recorded = euchre_json("match", spec, "passer", "--deals", 4)["a"]["seats"][0]
    assert recorded["options"] == {"weights": "seed3.pt", "label": "12", "depth": 2}
    assert [Path(file).name for file in recorded["files"]] == ["my.py", "seed3.pt"]


def test_a_function_takes_options_too():
    assert agents.match("my.py:bot:place=0", "my.py:First", deals=30).points_per_hand == 0
    assert agents.match("my.py:bot:place=-1", "my.py:First", deals=30).points_per_hand != 0


@pytest.mark.parametrize("name", ["NoSuper", "BareSuper", "Standard", "Forwarding", "Declared"])
def test_a_subclass_gets_its_rules_seed_and_threads(name):
    agent = agents.load(f"my.py:{name}:depth=3", "six-hand", seed=7, threads=2)
    own = agent.policy
    assert (own.rules, own.seed, own.threads, own.depth) == (Rules.of("six-hand"), 7, 2, 3)
    assert agent.describe()["options"] == {"depth": 3}
    assert agents.match(agent, "my.py:bot", deals=10, rules="six-hand").points_per_hand == 0


def test_an_instance_plays_any_game():
    games = []

    class Mine(agents.Agent):
        def __init__(self, place):
            self.place = place

        def act(self, view):
            games.append((self.rules, self.seed))
            return view.action_mask.argmax(axis=1)

    mine = Mine(0)
    for rules in ("standard", "two-hand"):
        assert agents.match(mine, "passer", deals=2, rules=rules, seed=5).names[0] == "Mine"
        assert games[-1] == (Rules.of(rules), 5)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("NoSuper:dept=2", "did you mean 'depth'"),
        ("Declared:dept=2", "did you mean 'depth'"),
        ("Declared:depth=deep", "depth='deep'"),
        ("First:depth=2", "unknown option 'depth'"),
        ("Standard:seed=2", "seed is not an option"),
        ("Typed:weights=seed3.pt,depth=1.5", "depth takes a whole number"),
        ("Typed", "missing 1 required"),
        ("Plain:depth", "expected key=value"),
        ("Plain:depth=1,depth=2", "given twice"),
        ("bot:s=1", "unknown option 's'"),
        ("instance:depth=1", "this is an object"),
        ("Idle", r"must define choose\(view\) or act\(view\)"),
    ],
)
def test_a_mistake_gets_a_clear_error(spec, message):
    with pytest.raises(EuchreError, match=message):
        agents.match(f"my.py:{spec}", "passer", deals=2)

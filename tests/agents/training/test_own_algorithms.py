"""An algorithm in a user's file gets all that a built-in one does."""

import json
import shutil
import textwrap
from pathlib import Path

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from euchre_env import EuchreError, agents, experiments
from euchre_env.agents.training.resolve import read_config, resolve
from euchre_env.agents.training.trainer import Trainer
from euchre_env.experiments.common import jobs

from support.commands import euchre_json, mistake
from support.manual import file_shown
from support.paths import ROOT
from support.tiny import OWN, TINY, TINY_FLAGS, resume, train, weights

REINFORCE = "reinforce.py:Reinforce"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(jobs, "_on_this_machine", lambda listed, *_: ((at, job()) for at, job in enumerate(listed)))
    Path("reinforce.py").write_text(file_shown("reinforce.py"), encoding="utf-8")


def written(body, above=""):
    """Save a subclass of the manual's algorithm, and return its name."""
    imports = (
        "import collections, copy, dataclasses, enum, random, typing\nimport numpy as np, torch\nimport euchre_env\n"
    )
    parts = [imports, file_shown("reinforce.py"), textwrap.dedent(above), "class Mine(Reinforce):"]
    Path("mine.py").write_text("\n".join([*parts, textwrap.indent(textwrap.dedent(body), "    ")]), encoding="utf-8")
    return "mine.py:Mine"


def assert_resumes_exactly(**keys):
    train("whole", 2500, **keys)
    train("parts", 700, **keys)
    resume("parts", decisions=1600)
    resume("parts", decisions=2500)
    assert weights(Path("whole")) == weights(Path("parts"))


def test_the_manuals_algorithm_is_short_and_learns():
    assert len(file_shown("reinforce.py").splitlines()) <= 60
    keys = {"tables": 256, "network.hidden": 64, "critic.hidden": 64, "optimizer.minibatch": 512}
    run = train("run", 150_000, algorithm=REINFORCE, **keys, evaluation={"final_deals": 1000})
    assert run.strength["passer"].ci95[0] > 0.3


@pytest.mark.parametrize("episode", ["hand", "match"])
def test_the_manuals_algorithm_resumes_bit_for_bit(episode):
    assert_resumes_exactly(algorithm=REINFORCE, episode=episode)


def test_its_run_has_logs_and_is_an_agent_without_its_file():
    words = ["--algorithm", f"{REINFORCE}:baseline=false", "--options.entropy", 0.1, "--frozen.opponents=passer"]
    report = euchre_json("train", *words, "--out=run", "--decisions=600", *TINY_FLAGS)
    assert read_config("run/config.toml")["options"] == {"entropy": 0.1, "baseline": False}
    assert list(report["algorithm_code"]["files"]) == [str(Path("reinforce.py").resolve())]
    assert set(EventAccumulator("run").Reload().Tags()["scalars"]) >= {
        *("losses/policy_loss", "losses/gradient_norm", "entropy/bids", "entropy/cards"),
        *("charts/episodic_return", "rates/call", "strength/passer"),
    }
    Path("reinforce.py").unlink()
    assert list(agents.match("run", "passer", deals=4).ci95) == report["strength"]["passer"]["ci95"]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("vine", {}),
        ("ppo", {"pool_share": 0.5, "pool_every": 2, "magnet": 0.1}),
        ("dmc", {}),
        ("nfsp", {"reservoir": 99}),
    ],
)
def test_a_copy_of_a_built_in_algorithm_gives_the_same_weights(name, options):
    shutil.copy(ROOT / "agents" / "training" / "algorithms" / f"{name}.py", "copy.py")
    critic = OWN[name] if name in ("ppo", "dmc") else {}
    train("built-in", 2000, algorithm=name, **{name: options})
    train("copied", 1000, algorithm=f"copy.py:{name.title()}", options=options, **critic)
    resume("copied", decisions=2000)
    assert weights(Path("built-in")) == weights(Path("copied"))


def test_sweeps_comparisons_and_best_responses_take_it():
    base = TINY | {"algorithm": REINFORCE, "decisions": 600}
    plan = {"seeds": [0, 1], "base": base, "grid": {"options.baseline": [True, False]}}
    rows = experiments.sweep(plan, out="sweep").rows()
    assert [row["error"] for row in rows] == [None] * 4
    assert len({weights(Path("sweep", row["run"])) for row in rows}) == 4
    assert experiments.sweep(plan, out="sweep", resume=True).rows() == rows
    assert experiments.compare(["sweep/setting-000", "sweep/setting-001"], deals=4).rows()[0]["runs"] == 2
    words = ["--algorithm", REINFORCE, "--decisions=300", "--tables=16", "--evaluation.deals=2", "--deals=4"]
    euchre_json("exploit", "passer", *words, "--out=response")
    assert read_config("response/config.toml")["algorithm"] == REINFORCE


@pytest.mark.parametrize(
    ("grid", "message"),
    [({"options.entropi": [0.1, 0.2]}, "did you mean 'entropy'"), ({"options.entropy": [1, 1.0]}, "same config")],
)
def test_a_sweep_checks_its_options_before_any_trial(grid, message):
    with pytest.raises(EuchreError, match=message):
        experiments.sweep({"base": {"algorithm": REINFORCE}, "grid": grid}, out="sweep")
    assert not Path("sweep").exists()


ABOVE = """
class Step(typing.NamedTuple):
    size: float

@dataclasses.dataclass(frozen=True, slots=True)
class Note:
    value: float

class Stage(enum.Enum):
    EARLY, LATE = 1, 2

class Ring:
    def __init__(self):
        self.rows, self.next = np.zeros(3), 0

class Counter(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.calls = 0
"""
# Each is what `setup` does, what `learn` does, and a number that then scales the loss.
STATES = {
    "number": ("self.n = 0", "self.n += 1", "self.n"),
    "enum": ("self.stage = Stage.EARLY", "was, self.stage = self.stage, Stage.LATE", "was.value"),
    "made later": ("pass", "self.n = getattr(self, 'n', np.float32(1)) * 2", "self.n"),
    "tensor": ("self.t = torch.zeros(2)", "self.t = torch.cat([self.t, torch.rand(1)])", "self.t.sum()"),
    "two names": ("self.a = self.b = np.zeros(1)", "self.a += 1", "self.b[0]"),
    "names that part": ("self.a = self.b = np.zeros(1)", "self.a = self.a + 1", "self.a[0] + 3 * self.b[0]"),
    "replay": (
        "self.past = collections.deque(maxlen=2)",
        "self.past.append(experience)",
        "self.past[0].returns().abs().mean()",
    ),
    "own classes": (
        "self.ring, self.notes = Ring(), collections.defaultdict(list)",
        "self.ring.rows[self.ring.next % 3] += 1; self.ring.next += 1; self.notes[0, 1] += [Step(1), Note(2)]",
        "self.ring.rows[0] + self.notes[0, 1][0].size + self.notes[0, 1][1].value + len(self.notes[0, 1])",
    ),
    "in a module": ("self.counter = Counter()", "self.counter.calls += 1", "self.counter.calls"),
    "global generators": ("pass", "pass", "random.random() + np.random.rand() + torch.rand(())"),
    "own generators": (
        "self.g = np.random.default_rng(0), random.Random(0), torch.Generator(), np.random.RandomState(0)",
        "pass",
        "self.g[0].random() + self.g[1].random() + torch.rand((), generator=self.g[2]) + self.g[3].rand()",
    ),
    "torch optimizer": (
        "self.alpha = torch.zeros((), requires_grad=True); self.adam = torch.optim.Adam([self.alpha], 0.1); "
        "self.schedule = torch.optim.lr_scheduler.LambdaLR(self.adam, lambda step: 1 / (1 + step))",
        "self.adam.zero_grad(); (self.alpha - 3).square().backward(); self.adam.step(); self.schedule.step()",
        "self.alpha.detach()",
    ),
    "growing pool": (
        "self.pool = []",
        "self.pool.append(copy.deepcopy(self.average))",
        "sum(self.infer(each, experience.inputs).abs().mean() for each in self.pool)",
    ),
    "environments": (
        "self.env = euchre_env.BatchEnv(2); self.games, self.teacher = agents.SelfPlay(2), agents.load('heuristic')",
        "self.env.deal(); self.last = self.games.collect(self.teacher)",
        "self.env.upcard.sum() + self.last.action.sum()",
    ),
}


@pytest.mark.parametrize("state", STATES)
def test_any_state_resumes_bit_for_bit(state):
    made, changed, number = STATES[state]
    body = f"""
        def setup(self):
            {made}

        def learn(self, experience):
            {changed}
            logits, _ = self.policy_outputs(experience, torch.arange(len(experience)))
            chosen = logits.log_softmax(1).gather(1, experience.action[:, None])[:, 0]
            self.optimizer.descend(-(chosen * (experience.returns()[:, 0] + float({number}))).mean())
    """
    assert_resumes_exactly(algorithm=written(body, ABOVE))


def test_an_optimizer_of_its_own_resumes_and_returned_numbers_are_logged():
    body = """
        def setup(self):
            self.optimizer = torch.optim.RMSprop(self.policy.parameters())

        def learn(self, experience):
            logits, _ = self.policy_outputs(experience, torch.arange(len(experience)))
            self.optimizer.zero_grad()
            torch.nn.functional.cross_entropy(logits, experience.action).backward()
            self.optimizer.step()
            return {"one": 1, "mine/two": torch.tensor([1.0, 3.0])}
    """
    assert_resumes_exactly(algorithm=written(body))
    metrics = Trainer(resolve(TINY, {"algorithm": "mine.py:Mine"})).iterate()
    assert (metrics["losses/one"], metrics["mine/two"]) == (1, 2)


def test_it_can_learn_to_imitate_an_agent():
    body = """
        def setup(self):
            self.teacher = agents.load("passer")

        def decide(self, turn):
            assert not turn.view.revealed
            taught = self.teacher.act(turn.view)
            turn.keep["label"] = (torch.from_numpy(turn.encoded.meaning == taught[:, None]) & turn.mask).float()
            return super().decide(turn)

        def learn(self, experience):
            for rows in self.minibatches(experience):
                logits, _ = self.policy_outputs(experience, rows)
                self.optimizer.descend(torch.nn.functional.cross_entropy(logits, experience.kept["label"][rows]))
    """
    run = train("run", 10_000, algorithm=written(body))
    assert agents.match(run.agent, "heuristic", deals=100).to_dict()["a"]["counts"]["first_round_calls"] == 0


def test_a_collector_of_its_own_counts_its_decisions():
    body = """
        def setup(self):
            self.games = agents.SelfPlay(8)

        def collect(self, tables):
            return self.games.collect("random")

        def learn(self, played):
            assert len(played) == len(played.action)
    """
    assert train("run", 500, algorithm=written(body)).decisions >= 500


def test_a_run_keeps_the_defaults_that_it_started_with():
    body = "class Options(Reinforce.Options):\n    limit: float | None = {}\n"
    train("run", 300, algorithm=written(body.format(2)), options={"limit": "none"})
    written(body.format(3) + "    entropy: float = 9\n    added: int = 1\n")
    assert resume("run", decisions=900).config.options == {
        "entropy": 0.05,
        "baseline": True,
        "limit": "none",
        "added": 1,
    }
    with pytest.raises(EuchreError, match=r"started with options.entropy=0.05, and cannot resume with 0.2"):
        resume("run", options={"entropy": 0.2})


def test_a_folder_from_elsewhere_runs_no_algorithm_until_it_is_named():
    train("run", 300, algorithm=written("Reinforce.runs = open('ran', 'w').close()"))
    shutil.copytree("run", "theirs")
    Path("ran").unlink()
    assert "give algorithm='mine.py:Mine' yourself" in mistake("train", "--resume", "--out=theirs")
    agents.match("theirs", "passer", deals=2)
    train("from-theirs", 300, init="theirs")
    with pytest.raises(EuchreError, match="cannot resume"):
        resume("theirs", algorithm=REINFORCE)
    assert not Path("ran").exists()
    assert resume("theirs", algorithm="mine.py:Mine", decisions=900).decisions >= 900


def test_a_checkpoint_cannot_name_a_class_to_build():
    trainer = Trainer(resolve(TINY, {"algorithm": REINFORCE}))
    tensors = trainer.checkpoint()
    index = json.dumps([{"": {"x": ["sequence", None, ["Popen", ["true"], None]]}}, {}]).encode()
    tensors["attributes/index"] = tensors["attributes/index"].new_tensor(list(index))
    with pytest.raises(KeyError, match="Popen"):
        trainer.restore(tensors)


def test_a_class_from_an_imported_file_serves_as_its_name(monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    Path("reinforce.py").rename("an_imported_algorithm.py")
    run = train("run", 300, algorithm=__import__("an_imported_algorithm").Reinforce)
    assert run.config.algorithm == f"{Path.cwd() / 'an_imported_algorithm.py'}:Reinforce"
    with pytest.raises(EuchreError, match="top level of a file"):
        train("other", algorithm=type("Cell", (agents.Algorithm,), {"__module__": "__main__"}))


@pytest.mark.parametrize(
    ("body", "keys", "message"),
    [
        ("pass", {"algorithm": "reinforce"}, "file.py:Name"),
        ("pass", {"algorithm": "mine.py:Mime"}, "did you mean 'Mine'"),
        ("pass", {"algorithm": "mine.py:Ring"}, "subclass of agents.Algorithm"),
        ("pass", {"options.entropy": "high"}, "options of mine.py:Mine: entropy='high'"),
        ("pass", {"entropy": 1}, "is written options.entropy"),
        ("pass", {"ppo.clip": 0.1}, "it belongs to ppo"),
        ("pass", {"algorithm": "ppo", "options.clip": 0.1}, "belongs to an algorithm of your own"),
        ("pass", {"algorithm": None, "options.clip": 0.1}, "name it with --algorithm"),
        ("def setup(self): pass", {"critic.hidden": 8}, "has no agents.Critic"),
        ("learn = agents.Algorithm.learn", {}, "must define learn"),
        ("class Options: pass", {}, "subclass of agents.Algorithm.Options"),
        ("def setup(self): 1 / 0", {}, r"ZeroDivisionError.*mine.py, line \d+\) in setup"),
        ("def setup(self): self.policy = torch.nn.Linear(1, 1)", {}, "with network.code"),
        ("def setup(self): self.head = torch.nn.LazyLinear(1)", {}, "lazy layer"),
        ("def setup(self): self.items = iter([])", {}, "cannot save self.items.*not_saved"),
    ],
)
def test_a_mistake_is_named_before_anything_is_written(body, keys, message):
    with pytest.raises(EuchreError, match=message):
        train("run", **{"algorithm": written(body, ABOVE)} | keys)
    assert not Path("run").exists()


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("def learn(self, experience): [][0]", r"IndexError.*mine.py, line \d+\) in learn"),
        (
            "def learn(self, experience): self.optimizer.descend(torch.nan * next(self.policy.parameters()).sum())",
            "^the loss became nan",
        ),
        ("def learn(self, experience): return {'a': 'b'}", "while logging 'a'"),
        ("def learn(self, experience): experience.returns(torch.zeros(len(experience)))", "each decision and side"),
        ("def learn(self, experience): self.head = torch.nn.Linear(1, 1)", "cannot save self.head.*in setup"),
        ("def learn(self, experience): self.rng = np.random.default_rng()", "cannot save self.rng.*in setup"),
        ("def decide(self, turn): return turn.outputs.argmin(1)", "turn.mask forbids"),
        ("def decide(self, turn): return turn.outputs", "one for each decision"),
        ("def decide(self, turn): turn.keep['x'] = [0]; return super().decide(turn)", "a row for each decision"),
        ("def collect(self, tables): pass", "counts its decisions"),
    ],
)
def test_a_mistake_in_an_iteration_is_named(body, message):
    with pytest.raises(EuchreError, match=message):
        train("run", algorithm=written(body))

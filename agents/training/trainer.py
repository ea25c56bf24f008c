"""`Trainer`: one iteration of any algorithm. Files, budgets and logs are handled in `running/`."""

import random
import time
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence, Sized
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from euchre_env.agents.base import Agent
from euchre_env.agents.composed import ROLES, Composed
from euchre_env.agents.nn.agent import NetworkAgent, NetworkOptions
from euchre_env.agents.nn.frozen import freeze
from euchre_env.agents.nn.mlp import Mlp, moved, pick_device, seeded
from euchre_env.agents.nn.weights import Weights
from euchre_env.agents.specs import weights_of
from euchre_env.agents.training.algorithm import Algorithm
from euchre_env.agents.training.collectors.match_rewards import EquityNetwork
from euchre_env.agents.training.collectors.tables import TrainingTables
from euchre_env.agents.training.components.critic import Critic
from euchre_env.agents.training.components.optimizer import Optimizer
from euchre_env.agents.training.config import ALGORITHMS, TrainConfig
from euchre_env.agents.training.distributed.checkpoints import part_for, process_count
from euchre_env.agents.training.distributed.launch import thread_share
from euchre_env.agents.training.distributed.processes import Processes
from euchre_env.agents.training.own_algorithms import import_algorithm, options_of
from euchre_env.agents.training.saved_attributes import PREFIX, SavedAttributes
from euchre_env.agents.training.unused_keys import refuse_indistinguishable, refuse_unused
from euchre_env.agents.user_code.agent import Code, run_user_code
from euchre_env.engine.rng import seed_key
from euchre_env.errors import EuchreError
from euchre_env.util.threads import thread_count

# What `setup` must not replace.
_GIVEN = ("policy", "average", "config", "options", "clock", "device", "processes", "log")


class Trainer(nn.Module):
    """A learner, and the tables for each game. Its `checkpoint` and the learner's clock are a run's whole state.

    ``code`` is the result of `import_algorithm`, if the caller already has it. Each of a run's ``processes`` has a
    trainer, with its share of the tables.
    """

    def __init__(self, config: TrainConfig, code: Code | None = None, processes: Processes | None = None) -> None:
        super().__init__()
        self.config, self.processes = config, processes or Processes()
        self.threads, share = thread_share(config, self.processes), self.processes.share(config.tables)
        # A process has the same initial weights as the others, but its own random numbers from then on.
        self._seed = seed_key(config.seed, f"rank {rank}") % 2**63 if (rank := self.processes.rank) else config.seed
        self.code = code or import_algorithm(config.algorithm)
        with _seeded(seed_key(config.seed, "initial weights"), pick_device(config.device)):
            self.learner = learner = self._new_learner(len(share))
            self.equity = EquityNetwork(config) if config.episode == "match" else None
            shared = (share, self.threads, learner.hardware, learner.policy, self.equity)
            self.games = [TrainingTables(config, game, *shared) for game in range(len(config.rules))]
        self._optimizers = [part for part in self.modules() if isinstance(part, Optimizer)]
        for optimizer in self._optimizers:
            optimizer.processes = self.processes
        self.tables = nn.ModuleList(tables.saved for tables in self.games)
        in_matches = self.games if config.episode == "match" else []  # otherwise every hand starts them afresh
        memories = [memory.values for tables in in_matches for memory in tables.memories.values()]
        self._attributes, self._is_checked = SavedAttributes(learner, memories), False

    def _new_learner(self, tables: int) -> Algorithm:
        config = self.config.model_copy(update={"tables": tables, "seed": self._seed})
        kind = self.code.value if self.code else ALGORITHMS[self.config.algorithm]
        with self.code.files.building() if self.code else nullcontext():
            learner: Algorithm = self._call("when it was built", kind, config, options_of(config, self.code))
            learner.processes = self.processes
            given = {name: getattr(learner, name) for name in _GIVEN}
            self._call("in setup()", learner.setup)
        for name in (name for name in _GIVEN if getattr(learner, name) != given[name]):
            remedy = "name a network of your own with network.code" if name == "policy" else "use another name"
            raise EuchreError(f"{self.config.algorithm} replaces self.{name}, which the run needs: {remedy}")
        learner.to(learner.device)
        learner.head_start = learner.head_start.cpu()  # so that reading `age` does not wait for a GPU
        if any(map(nn.parameter.is_lazy, learner.parameters())):
            raise EuchreError(f"{self.config.algorithm} has a lazy layer: run it once in setup(), to give it its size")
        if not hasattr(learner, "optimizer"):
            learner.optimizer = Optimizer([learner], self.config.optimizer, learner.hardware.dtype)
        return learner

    def _call(self, where: str, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call a method of the algorithm. An exception in a user's code is reported with its file and line."""
        if self.code is None:
            return function(*arguments)
        try:
            return run_user_code(self.config.algorithm, where, function, *arguments)
        except EuchreError as error:
            if isinstance(error.__cause__, EuchreError):  # it already names its cause
                raise error.__cause__ from error.__cause__.__cause__
            raise

    def refuse_unused(self, asked: set[str]) -> None:
        """Refuse keys that a user's own code ignores. `resolve` cannot, since it does not run that code."""
        learner, unused = self.learner, dict[str, str]()
        if self.code and not any(isinstance(part, Critic) for part in learner.modules()):
            unused["critic.hidden"] = f"{self.config.algorithm} has no agents.Critic"
            if self.config.network.code:
                unused["network.features"] = "network.code reads the view in its own way"
        if not learner.policy.recurrent:
            unused["unroll"] = "the network has no memory"
        if is_own_network := not isinstance(learner.policy.network, Mlp):
            unused["network.hidden"] = f"{self.config.network.code} builds its own layers"
            if not any(isinstance(part, Mlp) for part in learner.modules()):
                unused["optimizer.matrix_rate"] = "Muon trains only built-in networks"
        refuse_unused(asked, unused)
        if is_own_network and "rules" in asked and not hasattr(learner.policy.network, "encode"):
            refuse_indistinguishable(self.config.games, reads_score=True)  # its input is exactly the observation

    def checkpoint(self) -> dict[str, Tensor]:
        """Return the state of the run, by name."""
        return self.state_dict() | self._attributes.save()

    def restore(self, tensors: dict[str, Tensor]) -> None:
        """Set the state of the run from a `checkpoint`, which any number of processes may have written."""
        resized = process_count(tensors) != self.processes.count
        tensors = part_for(tensors, self.processes, self.config.tables)
        attributes = {name: tensors.pop(name) for name in list(tensors) if name.startswith(PREFIX)}
        if resized:  # a buffer of the algorithm's may have a row for each table of its process
            ours = self.state_dict()
            tensors |= {name: each for name, each in ours.items() if tensors.get(name, each).shape != each.shape}
        self.load_state_dict(tensors)
        with seeded(0):  # building a saved policy draws its initial weights
            self._attributes.restore(attributes, resized)

    def start_from_init(self) -> None:
        """Load the weights that the ``init`` key names, if any."""
        if self.config.init:
            self.learner.start_from(weights_of(self.config.init, self.learner.network_code))

    def iterate(self, measure: bool = True) -> dict[str, float]:
        """Play at the tables of the next game in the mix, learn from that, and return metrics by tag.

        Without ``measure``, the metrics that take time to compute are left out.
        """
        learner, clock = self.learner, self.learner.clock
        tables, metrics = self.games[clock.iteration % len(self.games)], dict[str, float]()
        tables.start_iteration(learner.age, measure)
        learner.measuring = measure
        learner.logged.clear()
        if isinstance(learner.optimizer, Optimizer):
            metrics["charts/learning_rate"] = learner.optimizer.schedule(learner.age)
        if self.equity:
            self.equity.optimizer.schedule(clock.decisions)
        seed = seed_key(self._seed, f"iteration {clock.iteration}")
        with _seeded(seed, learner.device), self.processes.averaging_gradients():
            started = time.perf_counter()
            experience = self._call("in collect()", learner.collect, tables)
            collected = time.perf_counter()
            if experience is not None:
                self._learn(experience)
            decisions, hands = self._finish_learning(tables, experience)
        finished = time.perf_counter()
        if tables.hands and measure:
            metrics |= tables.metrics(learner.temperature)
        clock.iteration += 1
        clock.decisions += decisions
        clock.hands += hands
        for tag, values in learner.logged.items():
            metrics[tag] = torch.stack([moved(each, learner.device) for each in values]).mean().item()
        return metrics | {
            "charts/SPS": decisions / (finished - started),
            "time/collect": collected - started,
            "time/learn": finished - collected,
        }

    def _learn(self, experience: Any) -> None:
        learner = self.learner
        if isinstance(returned := self._call("in learn()", learner.learn, experience), Mapping):
            for tag, value in returned.items():
                group, _, name = str(tag).rpartition("/")
                self._call(f"while logging {tag!r}", partial(learner.log, group or "losses", **{name: value}))
        if isinstance(learner.optimizer, Optimizer) and learner.optimizer.gradient_norm is not None:
            learner.log(gradient_norm=learner.optimizer.gradient_norm)

    def _finish_learning(self, tables: TrainingTables, experience: Any) -> tuple[int, int]:
        """Wait for the other processes, and update the average. Return the decisions and the hands of them all."""
        for optimizer in self._optimizers:
            optimizer.require_finite_losses()
        decisions = tables.decisions if tables.hands else len(experience) if isinstance(experience, Sized) else 0
        learned = [each for each in self.learner.parameters() if each.requires_grad]
        checksum = zlib.crc32(_sums(learned)) if self.processes.count > 1 else 0
        answers = self.processes.meet("learned", decisions, tables.hands, experience is not None, checksum)
        *counts, checksums = zip(*answers, strict=True)
        decisions, hands, learners = map(sum, counts)
        if not (decisions or hands):
            raise EuchreError("collect() must play at the tables, or return something whose len() counts its decisions")
        if len(set(checksums)) > 1:  # some process took a step alone, or changed the weights without an optimizer
            self.processes.average(learned)
        if learners:
            with torch.no_grad():
                self.learner.update_average()
            if not self._is_checked:  # now, so that a mistake does not wait for the next checkpoint to be reported
                self._attributes.check()
                self._is_checked = True
        return decisions, hands

    def weights(self) -> Weights:
        """Return the weights to save: the learner's network, and any frozen bidder or card player."""
        frozen = self.games[0].frozen
        parts = (freeze(role, frozen[role]) for role in ROLES if role in frozen)
        network: Weights = self.learner.weights()
        return replace(network, frozen=next(parts, None))

    def side(self, sample: bool = False) -> list[Agent]:
        """Return an agent for each seat of the learner's side, with any frozen agents, under the run's first rules."""
        rules, frozen = self.config.games[0], self.games[0].frozen
        context = (rules, self.config.seed, thread_count(self.config.threads), NetworkOptions(sample=sample))
        agent: Agent = NetworkAgent(self.learner.weights(), "trained agent", *context)
        if "bidder" in frozen or "player" in frozen:
            agent = Composed(frozen.get("bidder", agent), frozen.get("player", agent))
        return [agent] + [frozen.get("partner", agent)] * (rules.seats // rules.sides - 1)


def _sums(tensors: Sequence[Tensor]) -> bytes:
    return torch.stack([each.detach().sum(dtype=torch.float64) for each in tensors]).cpu().numpy().tobytes()


@contextmanager
def _seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed the global generators of PyTorch, numpy and Python, any of which a user's code may draw from."""
    with seeded(seed, device):
        before = np.random.get_state(), random.getstate()
        np.random.seed(seed % 2**32)
        random.seed(seed)
        try:
            yield
        finally:
            np.random.set_state(before[0])
            random.setstate(before[1])

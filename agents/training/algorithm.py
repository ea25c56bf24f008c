"""`Algorithm`: the base class of every learning algorithm, built in or a user's own."""

import copy
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from euchre_env.agents.nn.mlp import Mlp, moved
from euchre_env.agents.nn.policy import Policy
from euchre_env.agents.nn.weights import Weights
from euchre_env.agents.run_status import Clock
from euchre_env.agents.training.collectors.experience import Experience
from euchre_env.agents.training.collectors.tables import TrainingTables
from euchre_env.agents.training.collectors.trajectories import play_hands
from euchre_env.agents.training.collectors.turns import LearnerTurn
from euchre_env.agents.training.common_keys import CommonConfig
from euchre_env.agents.training.components.hardware import Hardware
from euchre_env.agents.training.components.sampling import draw, masked
from euchre_env.agents.training.distributed.processes import Processes
from euchre_env.agents.user_code.agent import import_named
from euchre_env.errors import EuchreError
from euchre_env.util.options import Settings


class Algorithm(nn.Module):
    """A learning algorithm. A subclass implements `learn`, and may implement `setup`, `decide` and `collect`.

    Each iteration of a run calls `collect`, and passes the result to `learn`. The algorithm's attributes are saved in
    the checkpoint, and the global random generators are seeded for each iteration, so a run resumes exactly.

    Parameters
    ----------
    config
        The run's config.
    options
        An instance of `Options`.

    Attributes
    ----------
    Options
        The class of its options. Subclass it, and give each option a type and a default.
    not_saved
        The names of attributes to leave out of the checkpoint. A resumed run has them as `setup` made them.
    temperature
        The number by which the policy's outputs are divided to give logits.
    policy
        The network to train, with an output for each action.
    average
        A running average of the policy's weights. It plays better than the latest weights, so it is the run's agent.
    optimizer
        Trains every parameter that the algorithm has after `setup`, unless `setup` assigns an optimizer of its own.
    clock
        The iterations, decisions, hands and seconds before this iteration.
    device
        Where the networks and the experience are.
    measuring
        True in about one iteration a second. A metric that takes time to compute need be logged only then.
    processes
        The run's `Processes`: this one's ``rank``, their ``count``, and a way to ``average`` tensors over them.
    """

    Options: ClassVar[type[Settings]] = Settings
    not_saved: ClassVar[Sequence[str]] = ()
    temperature: float = 1.0
    measuring: bool = True
    optimizer: Any
    head_start: Tensor  # the decisions that the `init` weights had been trained on

    def __init__(self, config: CommonConfig, options: Any) -> None:
        super().__init__()
        self.config, self.options, self.clock, self.hardware = config, options, Clock(), Hardware.of(config)
        self.device, self.processes = self.hardware.device, Processes()
        self.network_code = import_named(config.network.code) if config.network.code else None
        self.logged: dict[str, list[Any]] = defaultdict(list)
        self.register_buffer("head_start", torch.tensor(0))
        self.policy = self.new_policy()
        self.average = copy.deepcopy(self.policy).requires_grad_(False).eval()

    def setup(self) -> None:
        """Make any other networks and state, as attributes. Networks are then moved to the device."""

    def collect(self, tables: TrainingTables) -> Any:
        """Play an iteration's hands. By default the policy plays one at each table, and `decide` chooses its actions.

        Parameters
        ----------
        tables
            The run's tables, with any frozen agents in their seats.

        Returns
        -------
        Experience or None
            What to pass to `learn`, or None if there is nothing to learn from.
        """
        return play_hands(tables, self.policy, self.decide)

    def decide(self, turn: LearnerTurn) -> Tensor:
        """Choose the actions to play during training. By default they are sampled from the policy.

        Parameters
        ----------
        turn
            A decision at each of several tables.

        Returns
        -------
        torch.Tensor
            For each decision, the index of a legal output.
        """
        return draw(turn.outputs / self.temperature, turn.mask)

    def learn(self, experience: Any) -> Mapping[str, Any] | None:
        """Update the policy.

        Parameters
        ----------
        experience
            What `collect` returned: by default an `Experience`.

        Returns
        -------
        dict or None
            Any numbers to `log`, by name.

        Raises
        ------
        EuchreError
            If the subclass does not implement it.
        """
        raise EuchreError(f"{type(self).__name__} must define learn(experience)")

    @property
    def age(self) -> int:
        """The decisions that the policy has trained on, including those of ``init``. The schedules depend on it."""
        return int(self.head_start) + self.clock.decisions

    def new_policy(self) -> Policy:
        """Make another network like the policy.

        Returns
        -------
        Policy
            A newly initialised network, on the device.
        """
        return Policy(self.config.games[0], self.config.architecture, self.network_code).to(self.device)

    def minibatches(self, data: Experience | int) -> Iterator[Tensor]:
        """Shuffle rows into minibatches of about ``optimizer.minibatch``, once for each of ``optimizer.epochs``.

        Parameters
        ----------
        data
            An experience, or a number of rows. With a recurrent policy, each seat's decisions stay together.

        Yields
        ------
        torch.Tensor
            The indices of a minibatch's rows.
        """
        options = self.config.optimizer
        size, sequences = (len(data), data.sequences) if isinstance(data, Experience) else (int(data), None)
        # A minibatch is divided among the processes, so all must take the same number of steps.
        sizes = self.processes.roll_call("minibatches", size) or [[size]] * self.processes.count
        count = max(min(round(sum(each for (each,) in sizes) / options.minibatch), size), 1)
        for _ in range(options.epochs if size else 0):
            parts = sequences.shuffled(count) if sequences else torch.randperm(size).tensor_split(count)
            yield from (moved(rows, self.device) for rows in parts)

    def policy_outputs(
        self, experience: Experience, rows: Tensor, policy: Policy | None = None
    ) -> tuple[Tensor, Tensor | float]:
        """Run the policy on some decisions, with gradients. A recurrent policy is unrolled through their seats' moves.

        Parameters
        ----------
        experience
            The decisions.
        rows
            The indices of those to compute.
        policy
            Another network to run, such as `average` or one from `new_policy`.

        Returns
        -------
        outputs : torch.Tensor
            ``(rows, outputs)``, with a large negative number for each illegal action.
        auxiliary_loss : torch.Tensor or float
            The ``loss`` of a user's own network, to be added to the algorithm's. It is 0 if there is none.
        """
        policy = policy or self.policy
        loss: Tensor | float = 0.0
        with self.precision():
            if experience.sequences:
                outputs, loss = experience.sequences.unroll(policy, rows, experience.hidden_cards)
            else:
                outputs, extra = policy(*experience.inputs_of(rows))
                if policy.has_loss:
                    loss = policy.own_loss(extra, experience.hidden_cards.index_select(0, rows))
        return masked(outputs, experience.mask.index_select(0, rows)), loss

    def infer(self, network: nn.Module, inputs: Sequence[Tensor]) -> Tensor:
        """Run a policy or a critic on any number of rows, without gradients, at the run's precision.

        Parameters
        ----------
        network
            The network, which must have no memory.
        inputs
            Its inputs.

        Returns
        -------
        torch.Tensor
            Its outputs.
        """
        return self.hardware.infer(network, inputs)

    def precision(self) -> torch.autocast:
        """Run networks at the run's precision.

        Returns
        -------
        torch.autocast
            A context for forward passes.
        """
        return self.hardware.precision()

    def log(self, group: str = "losses", /, **values: Tensor | float) -> None:
        """Log numbers to TensorBoard. All the values that a name is given in one iteration are averaged.

        Parameters
        ----------
        group
            The first part of their tags.
        **values
            Numbers or tensors, by name.
        """
        for name, value in values.items():
            self.logged[f"{group}/{name}"].append(torch.as_tensor(value).detach().float().mean())

    def start_from(self, weights: Weights) -> None:
        """Initialise the policy and its average from the weights that ``init`` names. It is called after `setup`.

        Parameters
        ----------
        weights
            The trained weights.

        Raises
        ------
        EuchreError
            If the two networks do not fit.
        """
        name, ours, theirs = str(self.config.init), self.policy.architecture, weights.policy.architecture
        weights.require_fit(name, self.config.games[0], transfer=True)
        self.head_start.fill_(weights.decisions)  # first, since `temperature` may depend on `age`
        if isinstance(self.policy.network, Mlp) and isinstance(weights.policy.network, Mlp):
            added = set(ours.features) - set(theirs.features)
            if ours.hidden != theirs.hidden or not set(theirs.features) <= set(ours.features) or "ranked" in added:
                needs = f"network.hidden={list(theirs.hidden)} and network.features with {list(theirs.features)}"
                if "ranked" in added:
                    needs += ", and not ranked"
                raise EuchreError(f"to start from {name}, a run needs {needs}")
            self.policy.network.start_from(weights.policy.network, self.temperature / weights.temperature)
        else:
            self.policy.load_state_dict(weights.policy.state_dict())
        self.average.load_state_dict(self.policy.state_dict())

    def update_average(self) -> None:
        """Update `average` after `learn`. Iteration ``t`` has a weight of about ``t ** optimizer.averaging``."""
        power = self.config.optimizer.averaging
        means, lasts = (policy.state_dict(keep_vars=True).values() for policy in (self.average, self.policy))
        for mean, last in dict(zip(means, lasts, strict=True)).items():  # tied weights are listed twice
            if mean.is_floating_point():
                mean.lerp_(last, (power + 1) / (self.clock.iteration + power + 1))
            else:
                mean.copy_(last)

    def weights(self) -> Weights:
        """Give the run's agent.

        Returns
        -------
        Weights
            `average`, with what a weights file records about it.
        """
        return Weights(self.average, tuple(dict.fromkeys(self.config.games)), self.age, self.temperature)

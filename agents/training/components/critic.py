"""`Critic`: a value network that sees every hand."""

from torch import Tensor, nn

from euchre_env.agents.nn.mlp import Mlp
from euchre_env.agents.nn.policy import features_in
from euchre_env.agents.training.common_keys import CommonConfig


class Critic(nn.Module):
    """A value network that sees every hand. It is used only in training.

    Parameters
    ----------
    config
        The run's config, whose ``critic.hidden`` gives the widths of the layers.
    """

    def __init__(self, config: CommonConfig) -> None:
        super().__init__()
        rules = config.games[0]
        # Skip the mover's hand, which is in the observation, unless these rules can hide some of it from the mover.
        unseen = rules.covered or rules.joker or rules.bidding == "forced"
        self.others = slice(0 if unseen else rules.cards, rules.seats * rules.cards)
        features = features_in(rules, config.architecture.features)
        self.network = Mlp(features, config.critic.hidden, rules.sides, extra=self.others.stop - self.others.start)

    def forward(self, observation: Tensor, hidden_cards: Tensor) -> Tensor:
        """Estimate each side's outcome.

        Parameters
        ----------
        observation, hidden_cards
            Rows of the `Experience` fields with these names.

        Returns
        -------
        torch.Tensor
            ``(n, sides)``: each side's expected outcome, the mover's first.
        """
        values: Tensor = self.network(observation, hidden_cards[:, self.others])
        return values - values.mean(dim=1, keepdim=True)  # zero-sum, like the outcomes that it is trained on

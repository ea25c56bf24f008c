"""Our agents as OpenSpiel bots, and its bots as our agents."""

import random

import numpy as np
import pyspiel
import pytest

from euchre_env import BatchEnv, EuchreError, IllegalActionError, Rules, agents

from support.openspiel import SETTINGS, dealt
from support.playing import reshuffled, scattered

GAME = pyspiel.load_game("euchre")


def uniform(game, player, seed):
    return pyspiel.make_uniform_random_bot(player, seed)


def mcts(game, player, seed):
    """It searches the very state that it is given, hidden cards and all."""
    return pyspiel.MCTSBot(game, pyspiel.RandomRolloutEvaluator(1, seed), 4.0, 20, 100, False, seed, False)


class Remembering(pyspiel.Bot):
    """Plays from its own copy of the state."""

    def __init__(self, game, player, seed):
        super().__init__()
        self.state = game.new_initial_state()

    def inform_action(self, state, player, action):
        self.state.apply_action(action)

    def step(self, state):
        return self.state.legal_actions()[-1]


class Recording(pyspiel.Bot):
    """The least that a bot can be: it has only ``step``."""

    def __init__(self, states):
        super().__init__()
        self.states = states

    def step(self, state):
        self.states.append(state.clone())
        return state.legal_actions()[0]


@pytest.mark.parametrize(("stick_the_dealer", "allow_lone_defender"), SETTINGS)
@pytest.mark.parametrize("spec", ["heuristic", "oracle"])
def test_an_agent_plays_in_openspiel_as_it_does_here(spec, stick_the_dealer, allow_lone_defender):
    options = {"stick_the_dealer": stick_the_dealer, "allow_lone_defender": allow_lone_defender}
    game, rules, rng = pyspiel.load_game("euchre", options), Rules.preset("openspiel", **options), random.Random(0)
    bot, agent, batch = agents.OpenSpielBot(spec, game), agents.load(spec, rules), BatchEnv(1, rules, autoreset=False)
    for _ in range(4):
        state, deal = dealt(game, batch.action_names, rng)
        returns, step, moves = pyspiel.evaluate_bots(state, [bot] * 4, 0), batch.reset([deal]), []
        while not step.terminated[0]:
            moves.append(agent.act(batch.view(agent.sees_all))[0])
            step = batch.step(moves[-1:])
        assert (state.history()[22:], returns) == (moves, step.rewards[0].tolist())


def test_as_a_bot_an_agent_sees_only_its_own_cards():
    hands = []

    class Peeking:
        def act(self, view):
            hands.append(np.flatnonzero(view.tables["hand"][0]).tolist() == view.player.tolist())
            return view.action_mask.argmax(axis=1)

    pyspiel.evaluate_bots(GAME.new_initial_state(), [agents.OpenSpielBot(Peeking(), GAME)] * 4, 0)
    assert set(hands) == {True}


def test_as_a_bot_an_agent_gives_its_policy():
    state, _ = dealt(GAME, BatchEnv(1).action_names, random.Random(0))
    bot = agents.OpenSpielBot("random", GAME)
    policy, action = bot.step_with_policy(state)
    assert policy == bot.get_policy(state) == [(legal, 0.5) for legal in sorted(state.legal_actions())]
    assert action in state.legal_actions()


@pytest.mark.parametrize("spec", ["pimc:worlds=1", "random+pimc:worlds=1"])
def test_a_bot_that_samples_steps_as_its_policy_says(spec):
    bot, rng, played = agents.OpenSpielBot(spec, GAME), random.Random(0), 0
    for _ in range(3):
        state, _ = dealt(GAME, BatchEnv(1).action_names, rng)
        while not state.is_terminal():
            policy, action = bot.get_policy(state), bot.step(state)
            assert dict(policy)[action] > 0
            assert bot.get_policy(state) == bot.step_with_policy(state)[0] == policy
            played += len(policy) > 1
            state.apply_action(action)
    assert played > 20


def test_a_mixed_policy_is_drawn_from_afresh_at_each_step():
    state, _ = dealt(GAME, BatchEnv(1).action_names, random.Random(0))
    bot = agents.OpenSpielBot("random", GAME)
    assert 70 < sum(bot.step(state) == state.legal_actions()[0] for _ in range(200)) < 130


@pytest.mark.parametrize("make_bot", [uniform, mcts, Remembering])
def test_a_bots_choice_depends_on_no_hidden_card_and_no_batch(make_bot):
    batch, agent = scattered("openspiel", 48), agents.OpenSpielAgent(make_bot)
    actions = agent.act(batch.view())
    assert batch.view().action_mask[np.arange(48), actions].all()
    assert np.array_equal(agent.act(reshuffled(batch, np.random.default_rng(0)).view(reveal=True)), actions)
    assert np.array_equal(agent.act(batch.view()[::-1]), actions[::-1])


def test_a_bot_gets_a_state_that_its_seat_cannot_tell_from_the_true_one():
    batch, drawn, true = scattered("openspiel:allow_lone_defender=true", 48), [], []
    honest = agents.OpenSpielAgent(lambda *_: Recording(drawn), batch.rules, name="bot")
    seeing = agents.OpenSpielAgent(lambda *_: Recording(true), batch.rules, name="bot", sees_all=True)
    assert (honest.label, seeing.label) == ("bot", "bot (sees all hands)")
    honest.act(batch.view())
    seeing.act(batch.view(reveal=True))
    for table, world, state in zip(batch.tables, drawn, true, strict=True):
        dealer, *cards = state.history()[:21]
        assert cards[-dealer % 4 :: 4] == table["deck"][:5].tolist()
        assert world.information_state_string() == state.information_state_string()
        assert world.history() != state.history()


def test_openspiels_random_bot_is_as_weak_as_ours():
    ours, theirs = (
        agents.match(spec, "passer", deals=300, rules="openspiel", threads=1)
        for spec in ("random", agents.OpenSpielAgent(uniform))
    )
    assert max(ours.ci95[0], theirs.ci95[0]) < min(ours.ci95[1], theirs.ci95[1]) < 0


def test_what_cannot_be_played_is_refused():
    class Revoking(pyspiel.Bot):
        def step(self, state):
            return 99

    view = scattered("openspiel", 1).view()
    for call, message in (
        (lambda: agents.OpenSpielBot("random", pyspiel.load_game("hearts")), "play only"),
        (lambda: agents.OpenSpielBot("random", GAME).step(GAME.new_initial_state()), "no player is to move"),
        (lambda: agents.OpenSpielAgent(uniform, "standard"), "not standard"),
        (lambda: agents.OpenSpielAgent(uniform(GAME, 0, 0)), "must be a function"),
        (lambda: agents.OpenSpielAgent(lambda: None).act(view), "raised TypeError"),
    ):
        with pytest.raises(EuchreError, match=message):
            call()
    with pytest.raises(IllegalActionError, match="chose 99"):
        agents.OpenSpielAgent(lambda *_: Revoking()).act(view)

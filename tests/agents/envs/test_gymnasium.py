"""The one-seat Gymnasium environments, single and vector."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode

from euchre_env import PRESETS, BatchEnv, Deal, EuchreError, IllegalActionError, Rules, agents
from euchre_env.agents.evaluation.playout import play_out
from euchre_env.layout import PHASES

from support.playing import random_actions
from support.worked import DEAL

ID, BIDDING, PLAY = (f"euchre_env/{name}-v0" for name in ("euchre", "bidding", "play"))
every_preset = pytest.mark.parametrize("preset", PRESETS)
# Seat 0 bids first and holds the five best hearts, so its partner in seat 2 never has a turn.
LONER = Deal(3, ["Jh Jd Ah Kh Qh", "9c Tc Jc Qc Kc", "9s Ts Js Qs Ks", "9d Td Qd Kd Ad"], "9h")


def returns(envs, learner, episodes, seed=0):
    """The rewards of a vector environment's first episodes, by episode number."""
    paid = [[] for _ in range(envs.num_envs)]
    envs.reset(seed=seed)
    while min(map(len, paid)) < episodes // envs.num_envs:
        _, rewards, terminated, truncated, _ = envs.step(learner.act(envs.view()))
        assert not rewards[~terminated].any()
        for row in np.flatnonzero(terminated | truncated):
            paid[row].append(rewards[row])
    return [paid[number % envs.num_envs][number // envs.num_envs] for number in range(episodes)]


def returns_at_a_plain_table(rules, specs, seat, episodes, episode="hand"):
    batch = BatchEnv(episodes, rules, episode, autoreset=False)
    batch.reset()
    players, seating = [agents.load(spec, rules) for spec in specs], np.tile(np.arange(len(specs)), (episodes, 1))
    return sum(turn.play().rewards[:, seat] for turn in play_out(batch, players, seating)).tolist()


@every_preset
@pytest.mark.parametrize("name", [ID, BIDDING, PLAY])
@pytest.mark.filterwarnings("ignore:an illegal action forfeited", "error:.*WARN")
def test_check_env(preset, name):
    check_env(gymnasium.make(name, rules=preset).unwrapped, skip_render_check=name != ID)


@pytest.mark.filterwarnings("ignore:an illegal action forfeited", "error:.*WARN")
def test_check_env_with_every_option():
    options = {"episode": "match", "seat": 3, "skip_forced": True, "relative_suits": True, "mask_in_observation": True}
    check_env(gymnasium.make(ID, **options).unwrapped, skip_render_check=True)


@every_preset
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_every_hand_is_paid_as_at_a_plain_table(preset, mode):
    envs = gymnasium.make_vec(ID, 24, rules=preset, seat=1, opponents="random", autoreset_mode=mode, illegal="raise")
    rules = envs.rules
    specs = ["passer" if seat == 1 else "heuristic" if seat % rules.sides == 1 else "random" for seat in range(6)]
    expected = returns_at_a_plain_table(rules, specs[: rules.seats], 1, 48)
    assert returns(envs, agents.load("passer", rules), 48) == expected


@pytest.mark.parametrize("rules", ["standard", "columbus:max_hands=8"])
@pytest.mark.parametrize("skip_forced", [False, True])
def test_matches_with_an_agent_for_each_seat(rules, skip_forced):
    options = {"seat": 2, "partner": "random", "opponents": ["passer", "heuristic"], "skip_forced": skip_forced}
    envs = gymnasium.make_vec(ID, 16, rules=rules, episode="match", **options)
    expected = returns_at_a_plain_table(rules, ["random", "heuristic", "heuristic", "passer"], 2, 32, "match")
    assert returns(envs, agents.load("heuristic", rules), 32) == expected
    assert len(set(expected)) > 1


@pytest.mark.parametrize("rules", ["columbus", "call-ace-5", "two-hand-bid"])
@pytest.mark.parametrize(
    ("name", "specs", "options"),
    [
        (BIDDING, ["random+heuristic", "passer+heuristic"], {}),
        (BIDDING, ["random+random", "passer+random"], {"player": "random"}),
        (PLAY, ["heuristic+random", "heuristic+passer"], {}),
        (PLAY, ["random+random", "random+passer"], {"bidder": "random"}),
    ],
)
def test_half_games_pay_what_a_composed_agent_wins(rules, name, specs, options):
    envs = gymnasium.make_vec(name, 32, rules=rules, partner="passer", opponents="passer", **options)
    phases, learner = set(), agents.load("random", rules)

    class Watching:
        def act(self, view):
            phases.update(PHASES[phase] for phase in view.phase)
            return learner.act(view)

    expected = returns_at_a_plain_table(rules, specs[:1] + specs[1:] * (envs.rules.seats - 1), 0, 64)
    assert returns(envs, Watching(), 64) == expected
    assert (phases == {"play", "over"}) if name == PLAY else ("play" not in phases)


def test_with_the_solver_a_bid_is_paid_its_open_hand_value():
    env, paid = gymnasium.make(BIDDING, player="solver", seat=0).unwrapped, []
    for bids in (["hearts", "alone"], ["hearts", "partner"]):
        env.reset(options={"deal": LONER})
        paid.append([env.step(env.action_names.index(bid))[1:3] for bid in bids])
    assert paid == [[(0, False), (4, True)], [(0, False), (2, True)]]


def test_a_hand_without_a_turn_takes_one_step_and_is_paid():
    env = agents.OneSeatEnv(seat=2, illegal="raise")
    _, info = env.reset(options={"deal": LONER})
    assert [env.action_names[action] for action in np.flatnonzero(info["action_mask"])] == ["pass"]
    assert env.step(env.action_names.index("pass"))[1:4] == (4, True, False)
    with pytest.raises(EuchreError, match="call reset"):
        env.step(0)


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize("options", [{}, {"mask_in_observation": True, "relative_suits": True, "partner": "random"}])
def test_the_native_vector_matches_gymnasiums_own(mode, options):
    native = gymnasium.make_vec(ID, 1, autoreset_mode=mode, **options)
    wrapped = gymnasium.make_vec(ID, 1, "sync", {"autoreset_mode": mode}, **options)
    assert isinstance(native, agents.OneSeatVectorEnv)
    assert native.metadata["autoreset_mode"] == mode
    assert (native.observation_space, native.action_space) == (wrapped.observation_space, wrapped.action_space)
    ours, theirs, rng = native.reset(seed=5), wrapped.reset(seed=5), np.random.default_rng(0)
    for _ in range(200):
        assert ours[0] in native.observation_space
        assert data_equivalence(ours[0], theirs[0], exact=True)
        assert all(map(np.array_equal, ours[1:-1], theirs[1:-1]))
        assert data_equivalence(ours[-1], theirs[-1], exact=True)
        actions = random_actions(native.action_masks(), rng)
        ours, theirs = native.step(actions), wrapped.step(actions)


def test_gymnasiums_episode_statistics_count_every_point():
    envs, rng = gymnasium.wrappers.vector.RecordEpisodeStatistics(gymnasium.make_vec(ID, 8)), np.random.default_rng(0)
    _, info = envs.reset(seed=0)
    recorded = paid = 0
    for _ in range(40):
        _, rewards, *_, info = envs.step(random_actions(info["action_mask"], rng))
        paid += abs(rewards).sum()
        recorded += abs(info["episode"]["r"]).sum() if "episode" in info else 0
    assert recorded == paid > 0


@pytest.mark.parametrize("relative_suits", [False, True])
def test_the_learner_is_shown_its_own_view(relative_suits):
    envs, rng = agents.OneSeatVectorEnv(64, seat=3, relative_suits=relative_suits), np.random.default_rng(0)
    observations, _ = envs.reset(seed=0)
    for _ in range(20):
        view = envs.batch.view(seat=3)
        features, masks = view.relative() if relative_suits else (view.observation(), view.action_mask)
        masks[~masks.any(axis=1), envs.action_names.index("pass")] = True
        assert np.array_equal(observations, features)
        assert np.array_equal(envs.action_masks(), masks)
        observations, *_, info = envs.step(random_actions(masks, rng))
        assert not info["illegal_action"].any()


def test_the_other_seats_see_no_hidden_card():
    others_cards = []

    class Peeking:
        def act(self, view):
            others = np.arange(6) != view.player[:, None]
            others_cards.extend(view.tables["hand"][others])
            return view.action_mask.argmax(axis=1)

    returns(agents.OneSeatVectorEnv(8, partner=Peeking(), opponents=Peeking()), agents.load("random"), 8)
    assert set(others_cards) == {0}


def test_an_illegal_action_forfeits_loudly_or_raises_and_changes_nothing():
    lenient, strict = agents.OneSeatEnv(), agents.OneSeatVectorEnv(2, illegal="raise")
    lenient.reset(options={"deal": DEAL})
    with pytest.warns(UserWarning, match="forfeited"):
        _, reward, terminated, _, info = lenient.step(np.array(0))
    assert (reward, terminated, info["illegal_action"]) == (-4, True, True)

    strict.reset(options={"deals": [DEAL, DEAL]})
    before = strict.batch.tables.tobytes()
    with pytest.raises(IllegalActionError, match=r"table 1: action 0 \(9c\).* pass \(24\), hearts \(27\)"):
        strict.step([24, 0])
    assert strict.batch.tables.tobytes() == before


def test_after_an_agent_fails_the_learner_cannot_move_for_it():
    env = agents.OneSeatEnv(opponents=lambda situation: "no such move")
    env.reset(options={"deal": DEAL})
    with pytest.raises(IllegalActionError, match="no such move"):
        env.step(24)
    with pytest.raises(EuchreError, match="call reset"):
        env.step(24)


@pytest.mark.parametrize("action", [0, -1, -3, 24 + 64])
def test_an_agents_illegal_action_is_never_made(action):
    class Careless(agents.Agent):
        def choose(self, view):
            return np.full(len(view), action)

    env = agents.OneSeatEnv(seat=1, opponents=Careless("careless", Rules(), 0, 1))
    with pytest.raises(IllegalActionError, match=f"careless chose the illegal action {action} "):
        env.reset(options={"deal": DEAL})


def test_a_copy_in_mid_hand_goes_on_identically():
    first, rng = agents.OneSeatVectorEnv(4, opponents="random"), np.random.default_rng(0)
    first.reset(seed=0)
    first.step(random_actions(first.action_masks(), rng))
    envs = [first, copy.deepcopy(first), pickle.loads(pickle.dumps(first))]
    for _ in range(30):
        actions = random_actions(first.action_masks(), rng)
        step, *others = [each.step(actions) for each in envs]
        assert all(data_equivalence(step, other, exact=True) for other in others)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seat": 4}, "seat must be"),
        ({"opponents": "heuristik"}, "did you mean 'heuristic'"),
        ({"opponents": []}, "a list of agents"),
        ({"partner": None}, "partner takes an agent"),
        ({"bidder": "random", "player": "random"}, "give only one"),
        ({"player": "solver", "rules": "cutthroat-3"}, "two fixed sides"),
        ({"autoreset_mode": "never"}, "NextStep, SameStep, Disabled"),
        ({"max_episode_steps": 0}, "max_episode_steps must be"),
        ({"skip_forced": "no"}, "True or False"),
        ({"render_mode": "rgb"}, "unknown render_mode"),
        ({"num_envs": 0}, "number of tables"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(EuchreError, match=message):
        agents.OneSeatVectorEnv(**options)


def test_bad_calls_are_refused():
    envs = agents.OneSeatVectorEnv(2)
    for call, message in (
        (lambda: envs.step([24, 24]), "call reset"),
        (envs.action_masks, "call reset"),
        (lambda: envs.reset(seed=[1, -2]), "seed must be"),
        (lambda: envs.reset(seed="12"), "seed must be"),
        (lambda: envs.reset(seed=[1, 2, 3]), "one for each of the 2 tables"),
        (lambda: envs.reset(options={"reset_mask": [0, 1]}), "must be a bool array"),
        (lambda: envs.reset(options={"reset_mask": [False, True]}), "for every table first"),
        (lambda: envs.reset(options={"deal": DEAL}), "did you mean 'deals'"),
        (lambda: envs.reset(options={"deals": [DEAL]}), "one Deal for each"),
    ):
        with pytest.raises(EuchreError, match=message):
            call()

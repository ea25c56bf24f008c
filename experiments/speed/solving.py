"""Workloads that time an iteration of CFR: ours and OpenSpiel's on the same small game, and ours on the presets."""

from euchre_env.agents.exact.cfr import Cfr
from euchre_env.agents.exact.small_games import SmallGame
from euchre_env.agents.game_tree.tree import tree_of
from euchre_env.experiments.speed.measures import Workload, timed
from euchre_env.rules.definition import Rules

# As large a game as OpenSpiel's Python can iterate on in a few seconds.
SHARED_GAME = SmallGame("tiny", "Qc", "Jc Js Ac Tc As Ah Kh Jd Kd")


def _iterations(solver: Cfr) -> Workload:
    def work() -> int:
        solver.run_to(solver.iterations + 1)
        return 1

    return timed(work)


def shared_game_iterations() -> Workload:
    """Time our solver on `SHARED_GAME`."""
    return _iterations(Cfr([SHARED_GAME.subgame()], [1.0], threads=1))


def preset_iterations(preset: str, threads: int) -> Workload:
    """Time our solver on the whole of a preset."""
    tree = tree_of(Rules.preset(preset))
    return _iterations(Cfr(tree.subgames(threads), tree.chances, threads))


def openspiel_iterations(in_python: bool) -> Workload:
    """Time OpenSpiel's CFR+, in Python or in C++, on `SHARED_GAME`."""
    import pyspiel
    from open_spiel.python.algorithms import cfr

    solver = (cfr if in_python else pyspiel).CFRPlusSolver(pyspiel.load_efg_game(SHARED_GAME.efg().text))

    def work() -> int:
        solver.evaluate_and_update_policy()
        return 1

    return timed(work)

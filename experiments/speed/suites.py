"""The named suites of `euchre bench`. To add one, write a generator of `SpeedTest` objects, and list it in `SUITES`."""

import shlex
from collections.abc import Callable, Iterator
from functools import partial

from euchre_env.agents.built_ins import BUILT_INS
from euchre_env.experiments.speed import peers, processes, solving, workloads
from euchre_env.experiments.speed.measures import SpeedTest
from euchre_env.rules.definition import Rules
from euchre_env.rules.presets import PRESETS

Suite = Callable[[Rules, int], Iterator[SpeedTest]]

_USUAL, _HUGE = workloads.TABLES, 262_144
_SIZES = (1, 64, _USUAL, _HUGE)
_SEARCHERS = ("pimc", "ismcts", "oracle", "search")
_SOLVED = ("tiny", "mini")
_BOTS = "OpenSpiel evaluate_bots"
_RECORDING = ("match", "heuristic", "heuristic", "--deals=10", "--record=games")
_COMMANDS = (
    "rules british",
    "match heuristic passer",
    "league heuristic columbus passer",
    "compare heuristic passer",
    "bidding balanced cautious --deals 1000 --lost-deals 0 --out out",
    "tune cautious --tuning-deals 2000 --deals 1000 --out out.toml",
    "study next --agent heuristic --hands 10000 --out out",
    'advise --hand "Jh Ah Ad 9c Tc" --up Kh --seat first',
    'advise --hand "9h Th Qh A? ??" --up Kh --seat third',
    'advise --hand "9c Tc 9d Qs Ks" --up Jh --by score',
    "chart --agent heuristic --deals 2000 --out out",
    "equity --agent heuristic --hands 1000",
    "review RECORD",
    "play heuristic --pause 0 --seed 0",
    "export heuristic --deals 10000 --out out",
    "train --decisions 100000 --evaluation.final_deals 100 --out out",
    "exploit heuristic --decisions 100000 --deals 1000 --out out",
    "exploit heuristic --exact --rules tiny",
    "equilibrium --rules tiny --out out",
    "sweep sweep.toml --out out",
)


def _size_label(size: int, threads: int = 0) -> str:
    return f"{size:,} table{'s' * (size > 1)}" + f", {threads} thread{'s' * (threads > 1)}" * (threads > 0)


def _step(rules: Rules, seed: int) -> Iterator[SpeedTest]:
    python_loop = ("OpenSpiel, from Python", partial(peers.openspiel_steps, seed), peers.OPENSPIEL)
    one, two = (partial(workloads.batch_steps, rules, seed, threads) for threads in (1, 2))
    yield SpeedTest("BatchEnv.step, 1 thread", "decisions", one, *python_loop)
    yield SpeedTest("BatchEnv.step, 2 threads", "decisions", two, *python_loop)


def _playouts(rules: Rules, seed: int) -> Iterator[SpeedTest]:
    ours, theirs = partial(workloads.playouts, rules, seed), partial(peers.openspiel_playouts, seed)
    yield SpeedTest("compiled random playouts", "decisions", ours, _BOTS, theirs, peers.OPENSPIEL)


def _aec(rules: Rules, seed: int) -> Iterator[SpeedTest]:
    ours, theirs = partial(workloads.aec_steps, rules, seed), partial(peers.leduc_steps, seed)
    yield SpeedTest("PettingZoo loop", "decisions", ours, "leduc_holdem", theirs, peers.LEDUC)


def _gymnasium(rules: Rules, seed: int) -> Iterator[SpeedTest]:
    ours = partial(workloads.gymnasium_steps, rules, seed)
    yield SpeedTest("Gymnasium vector against heuristic, 1 thread", "learner steps", ours)


def _match(rules: Rules, seed: int) -> Iterator[SpeedTest]:
    ours = partial(workloads.self_play, "heuristic", rules, seed, 1, 10_000)
    yield SpeedTest("heuristic in match, 1 thread", "hands", ours)


def _solve(rules: Rules, seed: int) -> Iterator[SpeedTest]:
    if rules.teams == "fixed":
        ours, theirs = partial(workloads.solves, rules, seed), partial(peers.openspiel_playouts, seed, in_hands=True)
        yield SpeedTest("solves from the opening lead", "hands", ours, _BOTS, theirs, peers.OPENSPIEL)


def _pimc(rules: Rules, seed: int) -> Iterator[SpeedTest]:
    if _is_quick_to_search(rules):
        yield SpeedTest("pimc in match, 2 threads", "hands", partial(workloads.self_play, "pimc", rules, seed, 2, 32))


def _is_quick_to_search(rules: Rules) -> bool:
    return rules.teams == "fixed" and rules.hand_size <= 5  # with larger hands a search takes seconds per move


def _presets(rules: Rules, seed: int) -> Iterator[SpeedTest]:
    for name in PRESETS[1:]:
        ours, standard = (partial(workloads.batch_steps, Rules.preset(each), seed, 1) for each in (name, "standard"))
        yield SpeedTest(f"BatchEnv.step, {name}", "decisions", ours, "standard", standard)


def _threads(rules: Rules, seed: int) -> Iterator[SpeedTest]:
    for size in (_USUAL, _HUGE):
        two, one = (partial(workloads.batch_steps, rules, seed, threads, size) for threads in (2, 1))
        yield SpeedTest(f"BatchEnv.step, {_size_label(size, 2)}", "decisions", two, "1 thread", one, warm_up=False)


def _sizes(rules: Rules, seed: int) -> Iterator[SpeedTest]:
    for size in _SIZES:
        ours = partial(workloads.batch_steps, rules, seed, 1, size)
        yield SpeedTest(f"BatchEnv.step, {_size_label(size)}", "decisions", ours, warm_up=False)


def _options(rules: Rules, seed: int) -> Iterator[SpeedTest]:
    plain = partial(workloads.batch_steps, rules, seed, 1)
    for option, value in (("relative_suits", True), ("observations", False), ("episode", "match")):
        ours = partial(workloads.batch_steps, rules, seed, 1, _USUAL, **{option: value})
        yield SpeedTest(f"BatchEnv.step, {option}={value!r}", "decisions", ours, "the default", plain)


def _vectors(rules: Rules, seed: int) -> Iterator[SpeedTest]:
    for size in _SIZES:
        ours = partial(workloads.gymnasium_steps, rules, seed, size, 12)
        yield SpeedTest(
            f"Gymnasium vector against heuristic, {_size_label(size)}", "learner steps", ours, warm_up=False
        )


def _views(rules: Rules, seed: int) -> Iterator[SpeedTest]:
    for size in _SIZES:
        yield SpeedTest(f"BatchEnv.view, {_size_label(size)}", "rows", partial(workloads.views, rules, seed, size))
    for method in ("observation", "relative", "hidden_cards", "history"):
        yield SpeedTest(
            f"View.{method}, {_size_label(_USUAL)}", "rows", partial(workloads.encodings, rules, seed, method)
        )


def _agents(rules: Rules, seed: int) -> Iterator[SpeedTest]:
    for name in BUILT_INS:
        is_trained, searches = name in ("champion", "search"), name in _SEARCHERS
        if "-v" in name or (is_trained and rules != Rules()) or (searches and not _is_quick_to_search(rules)):
            continue
        for size in (1, 16 if searches else _USUAL):
            ours = partial(workloads.decisions, name, rules, seed, size)
            yield SpeedTest(f"{name}, {_size_label(size, 1)}", "decisions", ours)


def _sampler(rules: Rules, seed: int) -> Iterator[SpeedTest]:
    for size, count, threads in ((1, 1, 1), (1, 64, 1), (64, 64, 1), (_USUAL, 64, 1), (_USUAL, 64, 2)):
        ours = partial(workloads.worlds, rules, seed, size, count, threads)
        yield SpeedTest(f"worlds, {count} each for {_size_label(size, threads)}", "worlds", ours)


def _resets(rules: Rules, seed: int) -> Iterator[SpeedTest]:
    for size in _SIZES:
        yield SpeedTest(f"reset, {_size_label(size)}", "tables", partial(workloads.resets, rules, seed, size))
    for size in _SIZES[:-1]:
        ours = partial(workloads.resets, rules, seed, size, different_deals=size)
        yield SpeedTest(f"reset from Deals, {_size_label(size)}", "tables", ours)
    ours = partial(workloads.resets, rules, seed, _USUAL, different_deals=1)
    yield SpeedTest(f"reset from one Deal, {_size_label(_USUAL)}", "tables", ours)


def _copies(rules: Rules, seed: int) -> Iterator[SpeedTest]:
    for size in _SIZES:
        yield SpeedTest(f"batch[:], {_size_label(size)}", "tables", partial(workloads.copies, rules, seed, size, size))
    yield SpeedTest(f"batch[rows], one of {_HUGE:,}", "tables", partial(workloads.copies, rules, seed, _HUGE, 1))
    yield SpeedTest("deepcopy of the PettingZoo form", "copies", partial(workloads.aec_copies, rules, seed))


def _own(rules: Rules, seed: int) -> Iterator[SpeedTest]:
    from euchre_env.experiments.speed import own_code  # imports torch

    ours, theirs = (partial(own_code.collection, each, rules, seed) for each in (own_code.PolicyGradient, "ppo"))
    yield SpeedTest("collecting for a user's algorithm", "decisions", ours, "for ppo", theirs)
    for unit, units in (("deals", 10_000), ("matches", 1_000)):
        ours, theirs = (partial(own_code.against_heuristic, has, rules, seed, unit, units) for has in (True, False))
        yield SpeedTest(f"an agent with memory in match, {units:,} {unit}", unit, ours, "without", theirs)
    for size in _SIZES[1:3]:
        ours = partial(own_code.self_play_collection, rules, seed, size)
        yield SpeedTest(f"SelfPlay with heuristic, {_size_label(size, 1)}", "decisions", ours)


def _cfr(rules: Rules, seed: int) -> Iterator[SpeedTest]:
    for language, in_python in (("Python", True), ("C++", False)):
        peer = (f"OpenSpiel CFR+, {language}", partial(solving.openspiel_iterations, in_python), peers.OPENSPIEL)
        yield SpeedTest("CFR on nine cards of tiny, 1 thread", "iterations", solving.shared_game_iterations, *peer)
    for preset in _SOLVED:
        yield SpeedTest(f"CFR on {preset}, 2 threads", "iterations", partial(solving.preset_iterations, preset, 2))


def _startup(rules: Rules, seed: int) -> Iterator[SpeedTest]:
    yield SpeedTest("euchre --help", "runs", partial(processes.command, "--help"))
    yield SpeedTest("import to the first step", "runs", partial(processes.script, processes.FIRST_STEP))
    cold = partial(processes.script, processes.FIRST_STEP, cold=True)
    yield SpeedTest("the same with nothing compiled", "runs", cold, warm_up=False)


def _commands(rules: Rules, seed: int) -> Iterator[SpeedTest]:
    for line in _COMMANDS:
        ours = partial(processes.command, *shlex.split(line), first=_RECORDING * ("RECORD" in line))
        yield SpeedTest(f"euchre {line}", "runs", ours, warm_up=False)


def _memory(rules: Rules, seed: int) -> Iterator[SpeedTest]:
    words = ("match", "random", "passer", f"--rules={rules}", f"--seed={seed}")
    for deals in (100_000, 10_000_000):
        ours = partial(processes.command, *words, f"--deals={deals}", done=deals, first=(*words, "--deals=2"))
        yield SpeedTest(f"euchre match random passer --deals {deals}", "deals", ours, warm_up=False)


BY_DEFAULT: dict[str, Suite] = {
    "step": _step,
    "playouts": _playouts,
    "aec": _aec,
    "gymnasium": _gymnasium,
    "match": _match,
    "solve": _solve,
    "pimc": _pimc,
}
SUITES: dict[str, Suite] = BY_DEFAULT | {
    "presets": _presets,
    "threads": _threads,
    "sizes": _sizes,
    "options": _options,
    "vectors": _vectors,
    "views": _views,
    "agents": _agents,
    "sampler": _sampler,
    "resets": _resets,
    "copies": _copies,
    "own": _own,
    "cfr": _cfr,
    "startup": _startup,
    "commands": _commands,
    "memory": _memory,
}

"""``euchre equity``."""

from euchre_env import experiments
from euchre_env.experiments.cli.options import Json, RulesOption, Seed, Threads
from euchre_env.experiments.cli.output import print_json, print_table, working


def equity(
    *,
    agent: str = "champion",
    hands: int = 2000,
    rules: RulesOption = "standard",
    seed: Seed = 0,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """The chance of winning the match from every score, with and without the deal.

    Parameters
    ----------
    agent
        It plays every seat.
    hands
        Deals to play at each score.
    """
    with working("playing") as progress:
        table = experiments.equity(agent, hands=hands, rules=rules, seed=seed, threads=threads, progress=progress)
    if json:
        print_json(table.to_dict())
        return
    scores = range(len(table.dealing))
    widest = max(table.estimate(us, them).margin for us in scores for them in scores)
    print(f"{table.agent.label} in every seat: {table.hands:,} deals of {table.agent.rules} at each score, seed {seed}")
    print(f"Our chance of winning in %. The widest 95% interval is +/-{100 * widest:.1f}; --json gives each.")
    for dealing, title in ((True, "We deal"), (False, "They deal")):
        print(f"\n{title}:\n")
        print_table(
            ["us \\ them", *map(str, scores)],
            ([str(us), *(f"{100 * chance:.1f}" for chance in table.before(us, scores, dealing))] for us in scores),
        )

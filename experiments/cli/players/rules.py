"""The ``euchre rules`` command, which lists the presets or explains one."""

import textwrap

from euchre_env.errors import EuchreError
from euchre_env.experiments.cli.options import Json
from euchre_env.experiments.cli.output import print_json, print_table
from euchre_env.rules.definition import Rules
from euchre_env.rules.explain import explain, summary
from euchre_env.rules.presets import PRESETS

_KEY = (
    "preset: the name to give to --rules. game: the players, the pack, the main house rules, and the score that wins. "
    "euchre rules PRESET explains one in full, with what its house rules mean."
)


def rules(preset: str | None = None, /, *, rules: str | None = None, json: Json = False) -> None:
    """List the presets, or explain one in plain words.

    Parameters
    ----------
    preset
        The game to explain, with any options: standard:stick_the_dealer=false
    rules
        Another way to name the game, as in the other commands.
    """
    if preset is not None and rules is not None:
        raise EuchreError("name the game once, with or without --rules")
    if (named := preset or rules) is None:
        summaries = {name: summary(Rules.preset(name)) for name in PRESETS}
        if json:
            print_json({"presets": summaries})
        else:
            print_table(["preset", "game"], summaries.items(), text_columns=2, key=[_KEY])
        return
    game = Rules.of(named)
    if json:
        print_json({"rules": str(game), "options": game.model_dump(), "explanation": explain(game)})
    else:
        print("\n".join(textwrap.fill(line, 100) for line in explain(game).splitlines()))

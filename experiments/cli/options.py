"""The options that several commands take."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from euchre_env.errors import EuchreError

RulesOption = Annotated[
    str, Parameter(help="The game: a preset with any options, as in standard:stick_the_dealer=false")
]
Partner = Annotated[str | None, Parameter(help="The agent or population in your partner's seat; by default --agent.")]
Opponents = Annotated[
    str | None, Parameter(help="The agent or population in the opponents' seats; by default --agent.")
]
Seed = Annotated[int, Parameter(help="Chooses the deals, and the agents' random choices.")]
Deals = Annotated[int | None, Parameter(help="Duplicate deals to play; 10,000 by default.")]
Matches = Annotated[int | None, Parameter(help="Play this many duplicate matches instead of single deals.")]
PurposeOption = Annotated[
    Literal["reporting", "tuning", "training"],
    Parameter(help="Which deals to draw. Choose among agents on tuning deals, so that the reporting ones stay unseen."),
]
Threads = Annotated[int | None, Parameter(help="Threads to use; one for each core by default. It changes no result.")]
BatchSize = Annotated[int, Parameter(help="The most tables played at once. It changes no result.")]
Logdir = Annotated[Path | None, Parameter(help="Also log the result to TensorBoard in this folder.")]
Address = Annotated[str | None, Parameter(help="Run on the Ray cluster at this address. It must see the same files.")]
Json = Annotated[bool, Parameter(help="Print the result as one JSON value.")]
Words = Annotated[str, Parameter(allow_leading_hyphen=True)]


def split_overrides(words: Sequence[str]) -> tuple[list[str], dict[str, Any]]:
    """Separate plain arguments from config overrides, which are ``--key value``, ``--key=value`` or ``key=value``."""
    plain, overrides, remaining = [], {}, iter(words)
    for word in remaining:
        key, equals, text = word.removeprefix("--").partition("=")
        if not word.startswith("--") and (not equals or Path(word).is_file()):
            plain.append(word)
        elif equals or (text := next(remaining, "")):
            overrides[key] = _typed(text)
        else:
            raise EuchreError(f"{word} is no option of this command; as a config key it needs a value")
    return plain, overrides


def _typed(text: str) -> Any:
    """Parse a TOML value, or a comma-separated list of them. Anything else stays a string."""
    try:
        items = tomllib.loads(f"items = [{text}]")["items"]
    except tomllib.TOMLDecodeError:
        return text
    return items[0] if len(items) == 1 else items

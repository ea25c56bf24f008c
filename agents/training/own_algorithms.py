"""Loading the algorithm that a config names, which may be a class in a user's file, and validating its options."""

from collections.abc import Mapping
from typing import Any, get_args

from euchre_env.agents.training.algorithm import Algorithm
from euchre_env.agents.training.config import ALGORITHMS, TrainConfig
from euchre_env.agents.user_code.agent import Code, import_named
from euchre_env.errors import EuchreError
from euchre_env.util.options import Settings

_NONE = "none"  # how a config stores None, since TOML has no null


def import_algorithm(name: str) -> Code | None:
    """Run the file that an ``algorithm`` key names, and return its class. A built-in algorithm gives None."""
    if name in ALGORITHMS:
        return None
    code = import_named(name)
    if not (isinstance(code.value, type) and issubclass(code.value, Algorithm)):
        raise EuchreError(f"{name} must be a subclass of agents.Algorithm")
    if not (isinstance(code.value.Options, type) and issubclass(code.value.Options, Settings)):
        raise EuchreError(f"{name}: its Options must be a subclass of agents.Algorithm.Options")
    if code.value.learn is Algorithm.learn:
        raise EuchreError(f"{name} must define learn(experience)")
    return code


def options_of(config: TrainConfig, code: Code | None) -> Any:
    """Return the options of a config's algorithm, given the result of `import_algorithm`."""
    if code is None:
        return getattr(config, config.algorithm)
    fields = code.value.Options.model_fields
    given = dict(config.options)
    for key, value in given.items():
        if key in fields and str(value).lower() == _NONE and type(None) in get_args(fields[key].annotation):
            given[key] = None
    try:
        return code.value.Options(**given)
    except EuchreError as error:
        raise EuchreError(f"in the options of {config.algorithm}: {error}") from None


def with_every_option(config: TrainConfig, code: Code | None) -> TrainConfig:
    """Validate the options of a user's algorithm, and add its defaults, so that editing them changes no stored run."""
    if code is None:
        return config
    options = options_of(config, code)
    values: Mapping[str, Any] = options.model_dump(mode="json", exclude_none=True)
    return config.model_copy(update={"options": {key: values.get(key, _NONE) for key, _ in options}})

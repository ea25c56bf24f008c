"""`Rules`: one game of the euchre family as a frozen value. options.py declares its fields."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import TypeAdapter, ValidationError, model_validator

from euchre_env.errors import EuchreError, unknown
from euchre_env.rules.options import RuleOptions, declarations, setting
from euchre_env.rules.presets import DEFINING_OPTIONS, PRESET_OPTIONS
from euchre_env.rules.validation import find_clashes
from euchre_env.util.options import parse_options


class Rules(RuleOptions):
    """A game and its house rules, as a frozen, hashable and validated value.

    Parameters
    ----------
    **options
        Any of the options in docs/rules.md, which become attributes. The defaults are the `standard` preset.

    Raises
    ------
    EuchreError
        If an option is unknown, has a value that it does not allow, or clashes with another.
    """

    def __init__(self, /, **options: Any) -> None:
        super().__init__(**_normalized(options))

    @model_validator(mode="after")
    def _refuse_clashes(self) -> Self:
        if clashes := find_clashes(self):
            raise ValueError("; ".join(clashes))
        return self

    @classmethod
    def preset(cls, name: str = "standard", /, **options: Any) -> Self:
        """Build a named game, with any options changed.

        Parameters
        ----------
        name
            One of `PRESETS`, which options may follow: ``"standard:target=5,joker=true"``.
        **options
            More options. They override those in ``name``.

        Returns
        -------
        Rules
            The preset with those options.

        Raises
        ------
        EuchreError
            If the preset or an option is unknown, a value is not allowed, or options clash.
        """
        if not isinstance(name, str):
            raise unknown("preset", name, PRESET_OPTIONS)
        preset, _, listed = name.partition(":")
        base = PRESET_OPTIONS.get(preset.strip().lower())
        if base is None:
            raise unknown("preset", preset, PRESET_OPTIONS)
        return cls(**base | _normalized(parse_options(listed.split(",")) | options))

    @classmethod
    def of(cls, rules: "RulesLike") -> "Rules":
        """Convert anything that is accepted as rules to `Rules`.

        Parameters
        ----------
        rules
            A `Rules`, a text that `preset` reads, or a mapping of options to values.

        Returns
        -------
        Rules
            The same object, if it was a `Rules` already.

        Raises
        ------
        EuchreError
            If ``rules`` is none of these, or does not describe a valid game.
        """
        if isinstance(rules, Rules):
            return rules
        if isinstance(rules, str):
            return cls.preset(rules)
        if isinstance(rules, Mapping):
            return cls(**{str(key): value for key, value in rules.items()})
        raise EuchreError(f"rules must be a preset's name or a Rules, not {rules!r}")

    def replace(self, **options: Any) -> Self:
        """Copy these rules with some options changed.

        Parameters
        ----------
        **options
            The new values.

        Returns
        -------
        Rules
            The copy. The original is unchanged.

        Raises
        ------
        EuchreError
            If an option is unknown, a value is not allowed, or options clash.
        """
        return type(self)(**self.model_dump() | _normalized(options))

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """Do the same as `replace`. Pydantic's own method would skip the validation that compiled code relies on.

        Parameters
        ----------
        update
            The options to change.
        deep
            Ignored, since every option's value is immutable.

        Returns
        -------
        Rules
            The copy.

        Raises
        ------
        EuchreError
            If an option is unknown, a value is not allowed, or options clash.
        """
        return self.replace(**update or {})

    def __str__(self) -> str:
        """The text that `Rules.preset` reads back as these rules: a preset's name, then the options that differ.

        The preset is the one with the fewest differences, among those whose `DEFINING_OPTIONS` the game shares.
        """
        ours = self.model_dump()
        defaults = {key: option.default for key, option in declarations(type(self)).items()}
        presets = {name: defaults | base for name, base in PRESET_OPTIONS.items()}
        differences = {
            name: [setting(self, key) for key, value in preset.items() if ours[key] != value]
            for name, preset in presets.items()
            if all(ours[key] == preset[key] for key in DEFINING_OPTIONS[name])
        }
        name = min(differences, key=lambda name: len(differences[name]))
        return f"{name}:{','.join(differences[name])}".rstrip(":")

    def __repr__(self) -> str:
        return f"Rules.preset({str(self)!r})"


RulesLike = Rules | str | Mapping[str, Any]


def _normalized(options: dict[str, Any]) -> dict[str, Any]:
    """Clear ``target`` if ``deals`` is given without it, and translate OpenSpiel's name for ``defend_alone``."""
    options = dict(options)
    if options.get("deals") is not None:
        options.setdefault("target", None)
    if "allow_lone_defender" in options:
        if "defend_alone" in options:
            raise EuchreError("allow_lone_defender is OpenSpiel's name for defend_alone: give only one")
        allowed = options.pop("allow_lone_defender")
        try:
            options["defend_alone"] = "always" if TypeAdapter(bool).validate_python(allowed) else "off"
        except ValidationError:
            raise EuchreError(f"allow_lone_defender={allowed!r}: expected true or false") from None
    return options

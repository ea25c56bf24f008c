"""Finding the combinations of options that their declarations forbid."""

from euchre_env.rules.options import RuleOptions, changed_options, declarations, setting


def find_clashes(rules: RuleOptions) -> list[str]:
    """One sentence for each clash, naming the options in it."""
    declared = declarations(type(rules))
    demands = [(name, declared[name].needs) for name in changed_options(rules)]
    demands += [(name, option.value_needs.get(getattr(rules, name), {})) for name, option in declared.items()]
    problems = []
    for name, needs in demands:
        for other, allowed in needs.items():
            if getattr(rules, other) not in allowed:
                values = " or ".join(map(str, allowed)).lower()
                problems.append(
                    f"{setting(rules, name)} clashes with {setting(rules, other)}: it needs {other}={values}"
                )
    for option in declared.values():
        for clash in option.clashes:
            if clash.when(rules):
                settings = ", ".join(setting(rules, name) for name in clash.options.split())
                reason = clash.reason if isinstance(clash.reason, str) else clash.reason(rules)
                problems.append(f"{settings} clash: {reason}")
    return problems

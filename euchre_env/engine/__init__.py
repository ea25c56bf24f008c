"""The compiled engine: the rules of euchre as small Numba functions over a `Table` and its `Game`.

See docs/architecture.md for the design, and `euchre_env.engine.jit.decorators` for how the functions are compiled.
"""

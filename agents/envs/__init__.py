"""Environments in which agents make some of the decisions."""

import euchre_env.forking  # noqa: F401

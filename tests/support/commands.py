"""Running the command line inside a test."""

import contextlib
import io
import json

import pytest

from euchre_env.experiments.cli.app import main


def euchre(*words):
    """What the command prints."""
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        main(list(map(str, words)))
    return printed.getvalue()


def euchre_json(*words):
    return json.loads(euchre(*words, "--json"))


def mistake(*words):
    """The one message with which the command exits."""
    with contextlib.redirect_stderr(io.StringIO()) as printed, pytest.raises(SystemExit) as exited:
        euchre(*words)
    assert exited.value.code == 2
    return printed.getvalue()

"""The public API's docstrings have the sections from which a reference can be generated. ruff checks their style."""

import ast
import inspect
import re
import textwrap
import typing
from importlib import import_module

import pytest

import euchre_env
from euchre_env import agents, experiments, records

SHOWN_IN_THE_MANUAL = (
    "layout:layout_of",
    "picture:render_picture",
    "render:render_text",
    "outcomes:outcome_labels",
    "agents.rulebased.pointcount:System",
    "agents.rulebased.columbus:Columbus",
    "agents.search.worlds:sample_worlds",
)


def is_ours(thing):
    return (inspect.isclass(thing) or inspect.isfunction(thing)) and thing.__module__.startswith("euchre_env")


def public_api():
    """The listed names, the classes that those functions return, and the public methods of all the classes."""
    listed = [
        getattr(package, name) for package in (euchre_env, agents, experiments, records) for name in package.__all__
    ]
    for path in SHOWN_IN_THE_MANUAL:
        module, name = path.split(":")
        listed.append(getattr(import_module(f"euchre_env.{module}"), name))
    found = list(filter(is_ours, listed))
    for function in filter(inspect.isfunction, list(found)):
        returned = inspect.signature(function).return_annotation
        found += filter(is_ours, [returned, *typing.get_args(returned)])
    for kind in filter(inspect.isclass, list(found)):
        members = (getattr(member, "__func__", member) for name, member in vars(kind).items() if name[0] != "_")
        found += filter(inspect.isfunction, filter(is_ours, members))
    return list(dict.fromkeys(found))


def section(thing, title):
    found = re.search(
        rf"^{title}\n-+\n(.*?)(?=^\w[\w ]*\n-+$|\Z)", inspect.getdoc(thing) or "", re.MULTILINE | re.DOTALL
    )
    return found[1] if found else ""


def named_in(text):
    """The names that head a section's entries, which may be joined by commas."""
    return {name for line in re.findall(r"^\S[^:\n]*", text, re.MULTILINE) for name in re.findall(r"\w+", line)}


@pytest.mark.parametrize("thing", public_api(), ids=lambda thing: thing.__qualname__)
def test_parameters_results_and_errors_are_documented(thing):
    assert inspect.getdoc(thing)
    (definition,) = ast.parse(textwrap.dedent(inspect.getsource(thing))).body
    if inspect.isclass(thing):
        documented = named_in(section(thing, "Parameters") + section(thing, "Attributes"))
        definition = next((node for node in definition.body if getattr(node, "name", "") == "__init__"), None)
    else:
        documented = named_in(section(thing, "Parameters"))
    if definition is None:
        return
    parameters = {node.arg for node in ast.walk(definition.args) if isinstance(node, ast.arg)} - {"self", "cls"}
    assert parameters <= documented
    if ast.unparse(definition.returns) != "None":
        assert section(thing, "Returns") or section(thing, "Yields")
    if any(isinstance(node, ast.Raise) and node.exc for node in ast.walk(definition)):
        assert section(thing, "Raises")

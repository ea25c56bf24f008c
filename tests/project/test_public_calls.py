"""`experiments/` works through public calls: it imports nothing of the engine, and never touches a table record."""

import ast
from pathlib import Path

import pytest

from euchre_env import experiments

FOLDER = Path(experiments.__file__).parent
RECORD_ARRAYS = {"tables", "ended", "modes"}
TAKE_RECORDS = {"TABLE", "from_tables", "join_records", "sample_worlds", "view_of", "weigh_moves", "write_score"}


def raw_uses(source):
    """The imports and attributes in some source that reach the engine or its records."""
    found = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            paths = [f"{getattr(node, 'module', '')}.{alias.name}".split(".") for alias in node.names]
            found += [".".join(path) for path in paths if "engine" in path or path[-1] in TAKE_RECORDS]
        elif isinstance(node, ast.Attribute) and node.attr in RECORD_ARRAYS | TAKE_RECORDS:
            found.append(ast.unparse(node))
        elif isinstance(node, ast.Attribute) and node.attr == "games":  # a match and a config have other `games`
            found += [ast.unparse(node)] if ast.unparse(node.value).endswith(("agent", "batch", "model")) else []
    return found


def test_experiments_use_only_public_calls():
    uses = {str(path.relative_to(FOLDER)): raw_uses(path.read_text("utf-8")) for path in FOLDER.rglob("*.py")}
    assert len(uses) > 50
    assert {name: found for name, found in uses.items() if found} == {}


@pytest.mark.parametrize(
    "source",
    [
        "from euchre_env.engine.table import PLAY",
        "from euchre_env import engine",
        "import euchre_env.engine.game",
        "from euchre_env.state.view import view_of",
        "batch.tables['phase']",
        "self.agent.games[0]",
    ],
)
def test_the_check_notices_each_kind_of_use(source):
    assert raw_uses(source)

"""`is_settled`, against playing out every line."""

import numpy as np
import pytest

from euchre_env import PRESETS, BatchEnv, Rules, agents
from euchre_env.agents.solver.settled import DEPTH, is_settled
from euchre_env.engine.game import game_of
from euchre_env.engine.jit.decorators import kernel
from euchre_env.engine.table import PLAY, TABLE


@kernel
def mark_settled(games, tables, stack, settled):
    for row in range(len(tables)):
        settled[row] = is_settled(games[0], tables[row], stack)


def scores_differ(rules, tables):
    """Whether some two ways to finish each table's hand score differently."""
    lines, origins = BatchEnv.from_tables(rules, tables.copy()), np.arange(len(tables))
    scores = [set() for _ in tables]
    while len(origins):
        rows, actions = np.nonzero(lines.view().action_mask)
        lines, origins = lines[rows], origins[rows]
        over = lines.step(actions).hand_over
        for origin, points in zip(origins[over], lines.points[over].tolist(), strict=True):
            scores[origin].add(tuple(points))
        lines, origins = (lines[~over] if not over.all() else None), origins[~over]
    return np.array([len(each) > 1 for each in scores])


@pytest.mark.parametrize("name", [*PRESETS, "standard:deck=48,duplicate_wins=second", "standard:alone_must_march=true"])
def test_a_settled_hand_has_one_score_and_in_the_last_two_tricks_the_reverse_holds_too(name):
    rules = Rules.of(name)
    batch, seen = BatchEnv(40, rules, skip_forced=True), []
    player = agents.load("heuristic+random", rules)
    batch.deal()
    for _ in range(60):
        late = (batch.tables["phase"] == PLAY) & (rules.hand_size - batch.tables["trick"] <= 3 - (rules.seats > 4))
        seen.append(batch.tables[late])
        batch.step(player.act(batch.view()))
    tables = np.concatenate(seen).astype(TABLE)[:300]
    settled = np.empty(len(tables), np.bool_)
    mark_settled(game_of(rules), tables, np.empty(DEPTH, TABLE), settled)
    differ = scores_differ(rules, tables)
    assert differ.any()
    assert not (settled & differ).any()
    if not name.startswith("call-ace"):  # where the sides are not yet known, no hand counts as settled
        assert (settled | differ)[rules.hand_size - tables["trick"] <= 2].all()

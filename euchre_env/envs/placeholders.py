"""Following a hand whose cards are not all known, using a batch of one table that was dealt placeholder cards.

The placeholders are overwritten as the real cards are played, so the engine can still work out whose turn it is and who
wins each trick.
"""

from euchre_env.engine.table import PLAY
from euchre_env.envs.batch import BatchEnv
from euchre_env.state.situation import members


def legal_actions(batch: BatchEnv) -> list[int]:
    """Return the ids of the actions that the mover's present cards allow."""
    return members(int(batch.tables["legal"][0]))


def force_move(batch: BatchEnv, action: int) -> None:
    """Make a move even if the mover's cards do not allow it. To play a card, that card replaces the mover's hand."""
    table = batch.tables[0]
    table["legal"] = 1 << action
    if table["phase"] == PLAY:
        table["hand"][table["player"]] = 1 << action
    batch.step([action])


def seen_elsewhere(batch: BatchEnv, card: int, observer: int) -> bool:
    """Return whether ``observer`` has seen every copy of a card outside the mover's hand.

    The observer's cards must be the real ones, not placeholders.
    """
    table, faces = batch.tables[0], int(batch.games[0]["faces"])
    dealer = int(table["dealer"])
    seen = [each % faces for cards in (table["gone"], table["hand"][observer]) for each in members(int(cards))]
    if dealer == observer:
        seen.append(int(table["discard"]))
    played_by_dealer = [each % faces for each in members(int(table["played"][dealer]))]
    # An upcard that was picked up is left out if it is already counted above, or if the mover is the one who took it.
    left_out = table["picked_up"] and (dealer in (observer, table["player"]) or table["upcard"] in played_by_dealer)
    if not left_out:
        seen.append(int(table["upcard"]))
    return seen.count(card) >= batch.rules.cards // faces

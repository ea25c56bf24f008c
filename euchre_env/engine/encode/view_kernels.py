"""The compiled loops behind `View`: copying tables for agents, listing hidden cards, and translating actions."""

from euchre_env.engine.encode.observation import write_hidden_cards
from euchre_env.engine.encode.relative_suits import frame_of, true_action
from euchre_env.engine.jit.decorators import kernel
from euchre_env.engine.jit.intrinsics import copy_record
from euchre_env.engine.visibility import conceal
from euchre_env.util.types import Array


@kernel
def copy_views(games: Array, tables: Array, reveal: bool, rows: Array, seats: Array, views: Array) -> None:
    """Copy ``tables[rows]`` into ``views``. Unless ``reveal``, erase from each copy what its seat cannot know."""
    for index in range(len(rows)):
        view = views[index]
        copy_record(view, tables[rows[index]])
        view.episode = 0  # an agent that knew the seed and the episode's number could work out all the cards
        if not reveal:
            conceal(games[0], view, seats[index])


@kernel
def hidden_card_rows(games: Array, relative_suits: bool, tables: Array, seats: Array, out: Array) -> None:
    """Fill each row of ``out`` by `write_hidden_cards`, with that row's seat as the observer."""
    for row in range(len(tables)):
        frame = frame_of(games[0], tables[row], seats[row]) if relative_suits else 0
        write_hidden_cards(games[0], tables[row], seats[row], frame, out[row])


@kernel
def true_actions(games: Array, tables: Array, actions: Array) -> None:
    """Replace each action, given in the relative suits of its table's player, with its true id."""
    for row in range(len(tables)):
        actions[row] = true_action(games[0], actions[row], frame_of(games[0], tables[row], tables[row].player))

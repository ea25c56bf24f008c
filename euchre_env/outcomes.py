"""The Columbus book's names for how a hand turned out. docs/ploys.md defines each, and says which are approximate."""

from euchre_env.state.finished import Finished
from euchre_env.util.types import Array


def outcome_labels(finished: Finished) -> dict[str, Array]:
    """Label finished hands with the book's names for their outcomes, as `Finished.labels` does.

    Parameters
    ----------
    finished
        The hands, from `BatchEnv.finished`.

    Returns
    -------
    dict
        For each label, a boolean array with an entry for each hand. A label that this game cannot have is all false.
    """
    return finished.labels

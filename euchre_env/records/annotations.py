"""Adding notes to the moves of a recorded deal, in EGN's ``callAnnotations`` and ``playAnnotations``."""

from collections.abc import Sequence

from euchre_env.records.egn import MOST_NOTES, RecordedDeal
from euchre_env.records.playback import Decision


def annotate(recorded: RecordedDeal, notes: Sequence[tuple[Decision, str]], signature: str) -> None:
    """Add each note to its move, ending it with ``signature``. Earlier notes with that signature are removed."""

    def merged(earlier: dict[str, list[str]] | None, in_play: bool) -> dict[str, list[str]] | None:
        kept = {at: [text for text in texts if not text.endswith(signature)] for at, texts in (earlier or {}).items()}
        for move, text in notes:
            if bool(move.trick) == in_play:
                kept.setdefault(str(move.place), []).append(text + signature)
        empty_before = {at for at, texts in (earlier or {}).items() if not texts}
        kept = {at: texts[:MOST_NOTES] for at, texts in kept.items() if texts or at in empty_before}
        return kept if kept or earlier == {} else None

    if bidding := recorded.bidding:
        bidding.call_annotations = merged(bidding.call_annotations, in_play=False)
    if play := recorded.play:
        play.play_annotations = merged(play.play_annotations, in_play=True)

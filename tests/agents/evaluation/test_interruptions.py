"""A match that an error or Ctrl-C cuts short."""

import contextlib
import io
import itertools
import json

import pytest

from euchre_env import EuchreError, agents, records
from euchre_env.experiments.cli.app import main


def bot_that_stops(calls=None, error=RuntimeError):
    made = itertools.count()

    def bot(seen):
        if next(made) == calls:
            raise error
        return seen.legal[0]

    return bot


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(("error", "raised"), [(RuntimeError, EuchreError), (KeyboardInterrupt, KeyboardInterrupt)])
@pytest.mark.parametrize("unit", ["deals", "matches"])
def test_the_partial_result_is_that_of_a_shorter_match(unit, error, raised):
    with pytest.raises(raised) as stopped:
        agents.match(bot_that_stops(1000, error), "heuristic", **{unit: 5000})
    partial = stopped.value.partial
    shorter = agents.match(bot_that_stops(), "heuristic", **{unit: partial.played})
    assert partial.to_dict() == shorter.to_dict() | {"planned": 5000}


def test_nothing_finished_is_no_result(tmp_path):
    with pytest.raises(EuchreError) as stopped:
        agents.match(bot_that_stops(0), "heuristic", record=tmp_path)
    assert (stopped.value.partial, contents(tmp_path)) == (None, {})


def test_a_text_agent_loses_only_the_deal_in_progress():
    def outage(prompt):
        if next(calls) > whole.replies["outage"].calls:
            raise ConnectionError
        return "pass"

    whole = agents.match(agents.TextAgent(lambda _: "pass", name="outage"), "heuristic", deals=13)
    calls = itertools.count()
    with pytest.raises(EuchreError) as stopped:
        agents.match(agents.TextAgent(outage), "heuristic")
    assert (stopped.value.partial.played, stopped.value.partial.replies) == (13, whole.replies)


def test_finished_deals_are_recorded_and_the_match_can_be_run_again(tmp_path):
    def run(calls, folder):
        return agents.match(bot_that_stops(calls), "heuristic", deals=150, record=tmp_path / folder)

    for _ in range(2):
        with pytest.raises(EuchreError) as stopped:
            run(2100, "cut")
    kept, played = contents(tmp_path / "cut"), stopped.value.partial.played
    run(None, "whole")
    assert played > 100
    assert len(kept) == 4
    for side in "ab":
        saved = records.read(tmp_path / "cut" / f"deals-101-150-{side}.unfinished-1.egn").deals
        whole = records.read(tmp_path / "whole" / f"deals-101-150-{side}.egn").deals
        assert saved[: played - 100] == whole[: played - 100]
    run(None, "cut")
    assert contents(tmp_path / "cut") == kept | contents(tmp_path / "whole")


def test_a_match_that_ended_in_an_unfinished_batch_is_recorded(tmp_path):
    def stop_half_way(done):
        if done >= 0.5:
            raise KeyboardInterrupt

    agents.match("heuristic", "random", matches=4, record=tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        agents.match("heuristic", "random", matches=4, record=tmp_path / "cut", progress=stop_half_way)
    assert 4 <= len(contents(tmp_path / "cut")) < 8
    assert contents(tmp_path / "cut").items() < contents(tmp_path / "whole").items()


@pytest.mark.parametrize(("error", "code"), [("OSError", 2), ("KeyboardInterrupt", 130)])
def test_the_command_prints_the_partial_result_and_still_fails(tmp_path, error, code):
    def printed(*options):
        with contextlib.redirect_stdout(io.StringIO()) as screen, pytest.raises(SystemExit) as exited:
            main(["match", f"{file}:bot", "heuristic", *options])
        assert exited.value.code == code
        return screen.getvalue()

    (file := tmp_path / "bot.py").write_text(
        f"calls = iter(range(200))\ndef bot(seen):\n    if next(calls, None) is None:\n        raise {error}\n"
        "    return seen.legal[0]"
    )
    result = json.loads(printed("--json"))
    assert 10 < result["deals"] < result["planned"] == 10_000
    assert f"stopped after {result['deals']} of 10,000 duplicate deals" in printed()

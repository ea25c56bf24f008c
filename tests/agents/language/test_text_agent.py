"""`TextAgent`, with functions standing in for the model."""

import itertools
import threading
import zlib

import pytest

from euchre_env import PRESETS, EuchreError, agents

from support.commands import euchre, euchre_json


def last_by_name(prompt):
    return f"I choose {max(prompt.rpartition(': ')[2].split(', '))}."


def patchy(prompt):
    """Half of its replies are bad, depending only on the prompt."""
    return last_by_name(prompt) if zlib.crc32(prompt.encode()) % 2 else "Let me think."


def outcome(result):
    return result.reward, result.contest.call_counts


def against_heuristic(agent, **options):
    return agents.match(agent, "heuristic", **{"deals": 6} | options)


@pytest.mark.parametrize("rules", PRESETS)
def test_it_plays_the_moves_that_the_model_states(rules):
    result = agents.match(agents.TextAgent(last_by_name), "random", deals=2, rules=rules)
    assert outcome(result) == outcome(agents.match(lambda seen: max(seen.legal), "random", deals=2, rules=rules))
    assert result.replies["last_by_name"].calls > 0 == result.replies["last_by_name"].bad_replies


def test_a_bad_reply_is_quoted_and_asked_again():
    prompts = []

    def second_time(prompt):
        prompts.append(prompt)
        return last_by_name(prompt) if '"Banana", was not accepted' in prompt else "Banana"

    result = against_heuristic(agents.TextAgent(second_time))
    assert outcome(result) == outcome(against_heuristic(agents.TextAgent(last_by_name)))
    half = len(prompts) // 2
    assert result.to_dict()["replies"]["second_time"] == {
        "calls": 2 * half,
        "decisions": half,
        "retries": half,
        "bad_replies": half,
        "fallbacks": 0,
        "fallback": "random",
    }


@pytest.mark.parametrize("reply", ["", None, "pass " * 50_000 + "hearts or Jh?"], ids=["empty", "none", "long"])
def test_a_model_that_never_answers_plays_as_its_fallback_and_is_counted(reply):
    result = against_heuristic(agents.TextAgent(lambda _: reply, name="mute", retries=1, fallback="passer"), deals=2)
    counts = result.replies["mute"]
    assert outcome(result) == outcome(against_heuristic("passer", deals=2))
    assert counts.calls == counts.bad_replies == 2 * counts.fallbacks == 2 * counts.decisions > 0


def test_each_result_has_its_own_counts_whatever_the_workers_or_the_batch():
    agent = agents.TextAgent(patchy)
    first, second = against_heuristic(agent), against_heuristic(agent, batch_size=2)
    threaded = against_heuristic(agents.TextAgent(patchy, workers=4))
    assert first.replies == second.replies == threaded.replies
    assert outcome(first) == outcome(second) == outcome(threaded)
    assert agent.counts.fallbacks == 2 * first.replies["patchy"].fallbacks > 0


def test_calls_run_side_by_side():
    together, calls = threading.Barrier(3, timeout=60), itertools.count()

    def meeting(prompt):
        if next(calls) < 3:
            together.wait()
        return last_by_name(prompt)

    assert against_heuristic(agents.TextAgent(meeting, workers=3)).played == 6


def test_an_error_does_not_wait_for_the_calls_in_progress():
    released, calls, returned = threading.Event(), itertools.count(), []

    def stuck(prompt):
        if next(calls):
            raise ConnectionError("the server is down")
        returned.append(released.wait(60))

    with pytest.raises(EuchreError, match="ConnectionError: the server is down"):
        against_heuristic(agents.TextAgent(stuck, workers=2))
    assert not returned
    released.set()


def test_it_is_counted_however_it_is_wrapped():
    class Wrapper:
        inner = agents.TextAgent(patchy)

        def act(self, view):
            return self.inner.act(view)

    for wrap in (lambda agent: agents.compose(agent, "passer"), lambda agent: agents.mix([agent, "passer"])):
        agent = agents.TextAgent(patchy)
        assert against_heuristic(wrap(agent)).replies == {"patchy": agent.counts}
        assert agent.counts.calls
    assert against_heuristic(Wrapper()).replies == {"patchy": Wrapper.inner.counts}


def test_two_models_of_one_name_are_counted_apart():
    good, bad = agents.TextAgent(last_by_name, name="model"), agents.TextAgent(str.upper, name="model")
    assert agents.match(good, bad, deals=2).replies == {"model": good.counts, "model (2)": bad.counts}


def test_a_model_against_itself_has_an_interval():
    agent = agents.TextAgent(last_by_name)
    low, high = agents.match(agent, agent, deals=2).ci95
    assert low < 0 < high


def test_the_command_reports_the_fallbacks_of_a_users_file(tmp_path):
    (file := tmp_path / "llm.py").write_text("from euchre_env import agents\nbot = agents.TextAgent(lambda _: 'pass')")
    words = "match", f"{file}:bot", "heuristic", "--deals=3"
    counts = euchre_json(*words)["replies"][f"{file}:bot"]
    assert 0 < counts["fallbacks"] < counts["decisions"]
    assert f"{counts['fallbacks']} fallbacks in {counts['decisions']} decisions" in euchre(*words)
    assert "replies" not in euchre_json("match", "passer", "passer", "--deals=2")


async def later(prompt):
    return prompt


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"complete": "gpt"}, "must be a function"),
        ({"complete": later}, "must not be async"),
        ({"retries": -1}, "retries must be"),
        ({"workers": 0}, "workers must be"),
        ({"fallback": "oracle"}, "sees all hands"),
        ({"prompt": lambda seen: 3}, "must be text"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(EuchreError, match=message):
        against_heuristic(agents.TextAgent(**{"complete": last_by_name} | options))

"""A word of a greeting that anfcheck does not know is refused, since it would leave something untested."""

from types import SimpleNamespace

import pytest

from anfcheck.conformance.common.errors import NoVerdict
from anfcheck.conformance.protocol import client
from anfcheck.conformance.protocol.greeting import read_greeting
from anfcheck.conformance.protocol.server import Server
from anfcheck.conformance.targets.implementation import Implementation
from support import moody


@pytest.mark.parametrize(
    ("greeting", "message"),
    [
        ({"operations": {"run-program": {}}}, "no operation `run-program`; the nearest is `run_program`"),
        ({"operations": {"plan": {"features": ["stream"]}}}, "no feature `stream`; the nearest is `streams`"),
        ({"operations": {"plan": {"features": ["UNIONS"]}}}, "the nearest is `unions`"),
        ({"operations": {"stack": {"features": ["large-cases"]}}}, "delete it"),
        ({"operations": {"plan": {"limits": {"max_node": 9}}}}, "no limit `max_node`; the nearest is `max_nodes`"),
        ({"operations": {"plan": {"soft_limits": ["max_nodes"]}}}, "have no upper limit `max_nodes`"),
        ({"operations": {"plan": {"feature": ["streams"]}}}, "no key `feature`; the nearest is `features`"),
        ({"operations": {"plan": {}}, "features": ["streams"]}, "`features`, inside `operations`"),
        ({"operations": {"plan": {}}, "stack": {}}, "`stack`, inside `operations`"),
        ({"operation": {"plan": {}}}, "did you mean `operations`"),
        ({"operations": {"plan": {"features": "streams"}}}, "malformed"),
        ({"operations": ["plan"]}, "malformed"),
    ],
)
def test_an_unknown_word_is_refused_with_the_nearest_known_one(greeting, message):
    with pytest.raises(NoVerdict, match=message):
        read_greeting({"name": "mine", **greeting})


def test_a_greeting_may_say_more_about_the_implementation():
    declared = {"plan": {"features": ["streams"], "limits": {"max_nodes": 9}, "switches": ["any-name"]}}
    greeting = read_greeting({"name": "mine", "version": "1.2", "commit": "abc", "operations": declared})
    assert greeting.operations["plan"].has("streams")


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ({"supports": {"plan": {}, "run_program": {}}, "runProgram": print}, "no such method; the nearest is `runProg"),
        ({"supports": {"plans": {}}}, "no operation `plans`; the nearest is `plan`"),
        ({"supports": {"plan": {"limit": {}}}}, "no key `limit`; the nearest is `limits`"),
        ({"support": {"plan": {"features": ["streams"]}}}, "did you mean `supports`"),
    ],
)
def test_nothing_that_a_python_adapter_declares_is_dropped(attributes, message):
    with pytest.raises(NoVerdict, match=message):
        Server("mine", SimpleNamespace(plan=print, **attributes))


def test_an_adapter_may_take_longer_to_start_than_to_reply():
    with client.Client(Implementation(cmd=f'sh -c "sleep 0.2; exec {moody()}"'), 0.01) as slow:
        assert slow.greeting.name == "moody"


def test_an_adapter_that_never_greets_gives_no_verdict(monkeypatch):
    monkeypatch.setattr(client, "SECONDS_TO_START", 0.1)
    with client.Client(Implementation(cmd="sleep 600"), 0.01) as mute, pytest.raises(NoVerdict, match="flush"):
        assert mute.greeting

"""The log reader and its properties, on small logs of our own in MindSpore 2.10's wording."""

import re

import msgspec
import pytest

from anfcheck.conformance.common import catalog
from anfcheck.conformance.common.errors import NoVerdict
from anfcheck.conformance.formats import folders
from anfcheck.conformance.formats.mindspore import actor_set, runtime_log
from anfcheck.conformance.formats.reading import read
from anfcheck.conformance.formats.tables.buffers import PLAIN
from anfcheck.properties.property import Skip, Undecided, Violation
from anfcheck.strategies.stack.logged import LOGS, RuntimeLog
from support import anfcheck

S = "Call_@2_↓f:CNode_1_StackActor"
EXIT = "1_f_ExitActor"
PROPERTIES = [each for each in catalog.properties("stack") if each.id.startswith("stack.log-")]


def line(message, level="DEBUG", source="stack_actor", process=7, thread="a0"):
    return (
        f"[{level}] RUNTIME_FRAMEWORK({process},{thread},python):2026-01-01-00:00:00.000.000 "
        f"[runtime/{source}.cc:1] Function] {message}\n"
    )


def linked(data=(1, 1), partials=(0, 0), controls=(), ids=True, actor=S):
    """`data` and `partials` count the stacked and the direct slots. A control is (senders, whether it is stacked)."""
    slots = sum(data) + sum(partials)
    messages = ["Status record: start compile function graph: f"]
    for slot in range(slots):
        messages.append(f"Link arrow by formal parameter, from node:n from index:0 to actor:{actor}@ to index:{slot}")
        if not any(partials):
            messages.append(f"Link data arrow from actor:{EXIT}@ from index:0 to actor:{actor}@ to index:{slot}")
    for senders, stacked in controls:
        messages.append(f"Add depend node:n for actor:{actor}@")
        messages += [f"Link control arrow from:{sender}@ to:{actor}@" for sender in senders]
        messages += [f"Add stack control aid:{sender}@ for actor:{actor}@" for sender in senders if stacked]
    if not ids:
        messages.append(f"Disable branch id from entrance actor:e@ to stack actor:{actor}@ for cell reuse funcgraph:f")
    messages.append(
        f"Stack actor input stack data num:{data[0]} stack partial num:{partials[0]} input data num:{data[1]} "
        f"input partial num:{partials[1]} device tensor store num:0 formal parameter num:{slots}"
    )
    return "".join(map(line, messages))


START = line("Start to run graph, args size: 1, graph: g", "INFO") + line("a", "V12901") + line("b", "V12905")
END = line("Status record: end run actor: 0", "INFO")


def got(what, ready, actor=S, rest=""):
    return line(f"Actor({actor}) receive the input {what} and check running condition:{int(ready)}{rest}")


def branch(actor=S):
    return got("branch id", False, actor)


def data(slot, address, depth=None, ready=False, actor=S):
    return (
        line(f"Actor({actor}) receive the input index:{slot} data:0x999 shape:() device address:{address:#x} ptr:0x9")
        + (line(f"Actor:{actor}@ stack depth:{depth}") if depth else "")
        + got("op data", ready, actor)
    )


def partial(ready=False):
    return got("op partial", ready)


def control(sender, ready=False):
    return got(f"op control from:{sender}", ready, rest=", sequential num:5")


def fire(*addresses, actor=S):
    fetches = [
        f"Input device tensor:{address:#x} ptr:0x9 for actor:{actor}@"
        if address
        else f"Index {slot} input kernel tensor is null."
        for slot, address in enumerate(addresses)
    ]
    return "".join(map(line, [f"Control actor:{actor}@ start run.", *fetches, f"Control actor:{actor}@ end run."]))


DESCENT = branch() + data(0, 0xA1, 1) + branch() + data(0, 0xA2, 2)
ASCENT = data(1, 0xB2, ready=True) + fire(0xA2, 0xB2) + data(1, 0xB1, ready=True) + fire(0xA1, 0xB1)
FACTORIAL = linked() + START + DESCENT + ASCENT + END
# The outer call has not pushed its first result yet when the inner one has both of its own.
FIBONACCI = linked() + START + branch() + branch() + data(0, 0xA2, 1) + data(1, 0xB2)

DUMP = f"""
[Entrance actors:0]

[Stack actors:1]
\tactor_name:{S}\tactor_id:31
\t\tinput stack data num:1
\t\tinput stack partial num:0
\t\tinput stack control num:0
\t\tdevice_contexts:2
 \t\t\tdevice_context:CPU_0
\t\t\tdevice_context:CPU_0
\t\tinput_data_arrow_actors:2
 \t\t\tfrom_actor_name:{EXIT}\tfrom_output_index:0\tto_input_index:0
\t\t\tfrom_actor_name:{EXIT}\tfrom_output_index:0\tto_input_index:1
\t\tinput_branch_id_arrow_actor:1
 \t\t\tfrom_actor_name:1_f_EntranceActor

[Exit actors:0]
"""


def judged(log):
    judgements = {each.id.removeprefix("stack.log-"): each.judge(log, ()) for each in PROPERTIES}
    return {id: judgement for id, judgement in judgements.items() if not isinstance(judgement, Skip | None)}


def findings(text, dump=None):
    return judged(runtime_log.parse(text, dump).case)


def kinds(text, dump=None):
    return {id: getattr(judgement, "kind", "undecided") for id, judgement in findings(text, dump).items()}


def test_a_sound_log_is_judged_by_every_property_and_passes():
    artefact = runtime_log.parse(FACTORIAL, None)
    assert [each.judge(artefact.case, artefact.outcome) for each in PROPERTIES] == [None] * 4
    assert artefact.notes[0] == "1 run, 1 stack actor, 6 messages, 2 firings."
    assert "not checked" in artefact.notes[1]
    assert msgspec.json.decode(msgspec.json.encode(artefact.case), type=RuntimeLog) == artefact.case


@pytest.mark.parametrize(
    ("run", "property", "kind"),
    [
        (DESCENT + data(1, 0xB2, ready=True) + fire(0xA1, 0xB2), "last-in-first-out", "not-the-top"),
        (DESCENT + data(1, 0xB2, ready=True) + fire(0xA2, 0xB1), "last-in-first-out", "wrong-direct"),
        (DESCENT + data(1, 0xB2, ready=True) + fire(0xA2), "last-in-first-out", "wrong-direct"),
        (DESCENT + data(1, 0xB2), "fires-when-ready", "did-not-fire"),
        (DESCENT + data(1, 0xB2, ready=True), "fires-when-ready", "did-not-fire"),
        (DESCENT + data(1, 0xB2) + fire(0xA2, 0xB2), "fires-when-ready", "fired-unready"),
        (DESCENT + branch() + data(1, 0xB2, ready=True) + fire(0xA2, 0xB2), "fires-when-ready", "fired-early"),
        (DESCENT + branch() + data(0, 0xA3, 2), "depths", "wrong-depth"),
        (branch() + data(0, 0xA1), "depths", "wrong-part"),
        (branch() + data(1, 0xB1, 1), "depths", "wrong-part"),
    ],
)
def test_each_misstep_fails_its_own_property_alone(run, property, kind):
    assert kinds(linked() + START + run + END) == {property: kind}


def test_two_inputs_for_one_slot_are_a_violation():
    run = branch() + data(0, 0xA1) + data(0, 0xA2, ready=True) + fire(0xA2, 0)
    assert kinds(linked(data=(0, 2)) + START + run + END) == {"last-in-first-out": "slot-clash"}


def test_the_fibonacci_deadlock_is_explained():
    assert kinds(FIBONACCI) == {"finishes": "deadlock"}
    explanation = "\n".join(findings(FIBONACCI)["finishes"].details)
    assert f"{S} is stuck: too-shallow: slot 0 is 1 deep, not 2; the rest would come from {EXIT}" in explanation
    assert "it holds 2 branch ids; slot 0, 1 deep: [0xa2 (line 12)]; direct slot 1: 0xb2 (line 15)" in explanation
    assert "may be cut short" in explanation


def test_an_actor_without_direct_inputs_is_stuck_only_once_the_inner_call_has_pushed():
    entered = linked(data=(1, 0)) + START + branch() + branch()
    assert kinds(entered) == {"finishes": "undecided"}
    assert kinds(entered + data(0, 0xA2, 1)) == {"finishes": "deadlock"}


def test_another_actor_with_too_many_inputs_is_a_deadlock():
    error = line("Invalid input data num:4 need:3 for actor:Partial-op4@, sequential num:5", "ERROR", "abstract_actor")
    details = findings(linked() + START + DESCENT + error)["finishes"].details
    assert details[0].startswith("Partial-op4 is stuck: it has 4 data inputs, and runs only with 3")
    assert details[1] == f"{S} waits: missing: it has 0 of 1 direct data; the rest would come from {EXIT}"


def test_a_log_cut_at_any_character_neither_passes_nor_is_blamed():
    for length in range(len(linked()), len(FACTORIAL) - len(": 0\n")):
        try:
            found = findings(FACTORIAL[:length])
        except NoVerdict as error:
            assert "cut short" in str(error)
        else:
            assert list(found) == ["finishes"]
            assert isinstance(found["finishes"], Undecided)
            assert "cut short" in found["finishes"].reason


def test_no_missing_line_makes_the_reader_raise_anything_else():
    lines = FACTORIAL.splitlines(keepends=True)
    for gone in range(len(lines)):
        try:
            found = findings("".join(lines[:gone] + lines[gone + 1 :]))
        except NoVerdict:
            continue
        assert found or "Link data arrow" in lines[gone]


def test_controls_are_grouped_as_the_linker_logged():
    wiring = linked(data=(0, 0), controls=[(["X", "Y"], True), (["P", "Q"], False), (["K"], False)])
    entered = branch() + control("X") + branch() + control("Y") + control("Q")
    assert kinds(wiring + START + entered + control("K", ready=True) + fire() + END) == {}
    assert kinds(wiring + START + entered + control("K") + END) == {"fires-when-ready": "did-not-fire"}
    assert "would come from P or K" in findings(wiring + START + entered)["finishes"].reason


def test_an_actor_whose_branch_ids_are_off_needs_none():
    run = START + data(0, 0xA1, 1) + data(1, 0xB1, ready=True) + fire(0xA1, 0xB1) + END
    assert kinds(linked(ids=False) + run) == {}
    assert kinds(linked() + run) == {"fires-when-ready": "fired-early"}


def test_partials_are_counted_although_their_slots_are_not_logged():
    start = linked(data=(0, 0), partials=(2, 1)) + START
    entered = (branch() + partial() + partial()) * 2
    assert kinds(start + entered + (partial(ready=True) + fire(0, 0, 0)) * 2 + END) == {}
    assert kinds(start + entered + partial() + END) == {}  # It may have gone to a stack.
    early = branch() + partial() + partial(ready=True) + fire(0, 0, 0)
    assert kinds(start + early + END) == {"fires-when-ready": "fired-early"}
    assert kinds(linked((0, 0), (1, 0)) + START + branch() + partial() + END) == {"fires-when-ready": "did-not-fire"}


def test_each_run_starts_empty_and_runs_may_nest():
    assert kinds(linked() + START + DESCENT + END + START + DESCENT + ASCENT + END) == {}
    assert kinds(linked() + START + DESCENT + START + END + ASCENT + END) == {}


def test_interleaved_threads_and_processes_are_kept_apart():
    lines = FACTORIAL.splitlines(keepends=True)
    assert kinds("".join(each + each.replace("(7,", "(8,") for each in lines)) == {}
    run = (branch() + partial() + data(1, 0xB1, ready=True) + fire(0, 0xB1)).splitlines(keepends=True)
    both = "".join(each + each.replace(S, "other_StackActor").replace(",a0,", ",b0,") for each in run)
    wiring = linked((0, 1), (1, 0)) + linked((0, 1), (1, 0), actor="other_StackActor")
    assert kinds(wiring + START + both + END) == {}


def test_other_output_and_prefixes_change_nothing():
    noisy = "hello\n" + re.sub(r"(?m)^(.+)$", r"12:00:01 job | \1 \t", FACTORIAL)
    assert runtime_log.recognises(noisy)
    assert kinds(noisy) == {}


@pytest.mark.parametrize(
    "other",
    [b'{"lr": 0.1}', b'{"id":0,"result":{}}', b"All Parameters:", b"\xbf\xaa", b"a\0\0", b"x\n" * 600_000],
    ids=range(6),
)
def test_a_log_is_known_whatever_is_printed_around_it(other, tmp_path):
    (path := tmp_path / "job.out").write_bytes(b"\n".join([other, FACTORIAL.encode(), b"10%|\xe2\x96"]))
    assert folders.is_for_checking(path, PLAIN) and read(path).case.actors == runtime_log.parse(FACTORIAL).case.actors


def test_the_dump_stands_in_for_the_linking_lines():
    assert actor_set.recognises(DUMP)
    assert not actor_set.recognises(FACTORIAL)
    assert not runtime_log.recognises(DUMP)
    from_log = runtime_log.parse(FACTORIAL, DUMP).case.actors
    assert runtime_log.parse(START + DESCENT + ASCENT + END, DUMP).case.actors == from_log


@pytest.mark.parametrize(
    ("log", "dump", "cause"),
    [
        (START + DESCENT, None, "line 4: the log does not show how .* give the actor-set dump"),
        (linked() + DESCENT, None, "line 7: the log begins in the middle of a run"),
        (linked() + START + END, None, "no stack actor gets a message"),
        (FACTORIAL.replace("V12905", "INFO"), None, r"no \[V12905\] lines.*VLOG_v"),
        (FACTORIAL.replace("input branch id and", "branch, and"), None, "line 10: .* not as MindSpore 2.10"),
        (FACTORIAL.replace("input index:1", "input index:2"), None, "line 18: .* has no slot 2"),
        (FACTORIAL.replace("parameter num:2", "parameter num:3"), None, "line 6: no stack actor with 3 slots"),
        (FACTORIAL.replace("input data num:1", "input data num:9"), None, "do not add up"),
        (linked() + START + control("X"), None, "line 10: no control arrow from X"),
        (FACTORIAL, DUMP.replace("CNode_1", "CNode_2"), "line 5 of the dump: the log has no"),
        (FACTORIAL, DUMP.replace("stack data num:1", "stack data num:2"), "links .* differently"),
        (START + DESCENT, DUMP.replace("CNode_1", "CNode_2"), "line 4: the dump has no"),
        (FACTORIAL, DUMP.replace("[Exit actors:0]", ""), "cut short"),
        (FACTORIAL, DUMP.replace("Stack actors:1", "Stack actors:2"), "2 stack actors were announced"),
        (FACTORIAL, "Base Block : g\n\n%0 = EntranceActor()\n", "use the last numbered one"),
    ],
    ids=lambda value: value if value and len(value) < 70 else "",
)
def test_a_log_that_cannot_be_judged_gets_its_cause(log, dump, cause):
    with pytest.raises(NoVerdict, match=cause):
        runtime_log.parse(log, dump)


def test_shrinking_invents_no_violation():
    log = runtime_log.parse(FACTORIAL + START + DESCENT + ASCENT + END, None).case
    candidates = list(LOGS.smaller(log))
    assert len(candidates) > 5
    assert all(LOGS.valid(each) and not judged(each) for each in candidates)


def test_the_command_line(tmp_path):
    swapped = FACTORIAL.replace("tensor:0xa2", "tensor:0xa1") + START + DESCENT + ASCENT + END
    texts = {"good": FACTORIAL, "dump": DUMP, "swapped": swapped, "hang": FIBONACCI, "cut": linked() + START + DESCENT}
    for name, text in texts.items():
        (tmp_path / name).write_text(text, encoding="utf-8-sig", newline="\r\n")
    for files, code, said in [
        (["good", "dump"], 0, "2 firings"),
        (["swapped"], 1, "the top of its stack"),
        (["hang"], 1, "is stuck"),
        (["cut"], 2, "cut short"),
    ]:
        result = anfcheck("check", *files, cwd=tmp_path)
        assert result.returncode == code
        assert said in " ".join((result.stdout + result.stderr).split())
    assert isinstance(findings(swapped)["last-in-first-out"], Violation)

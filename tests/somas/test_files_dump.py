"""The reader of SOMAS dumps, on dumps that are written here."""

from random import Random

import pytest

from anfcheck.conformance.common import catalog
from anfcheck.conformance.common.errors import NoVerdict
from anfcheck.conformance.formats.mindspore import somas_dump, somas_sections
from anfcheck.conformance.formats.reading import read
from anfcheck.oracle.somas.model import Contiguous, Event, Plan
from anfcheck.properties.property import Violation


def node(inputs="", outputs="", workspace="", waits="", signals="", stream=0, name="Default/Op-op0"):
    lists = {
        "inputs": inputs,
        "outputs": outputs,
        "workspace": workspace,
        "ctrl_inputs": waits,
        "ctrl_outputs": signals,
    }
    fields = (f"{key}[{''.join(f'%{id}, ' for id in ids.split())}]" for key, ids in lists.items())
    return "\t".join([name, "0", *fields, f"streamID[@{stream}]"])


def tensor(size, offset, raw=None, lifelong="None"):
    return f"#{size}S\t#{raw or size}S\t&{offset}\tCommon\tLifeLong{lifelong}\t0\t0\tDefault/Op-op0"


def dump(tensors, nodes, total, unions=(), lists=(), groups=()):
    def members(kind, rows):
        return [f"{kind} tensors: [{''.join(f'%{id}T ' for id in row)}]" for row in rows]

    sections = {
        "Parameters": ["index:\tsize:\tsource node name:\tnode out index:", "%0P\t#1024S\tx\t0"],
        "Tensors": [
            "index:\taligned_size:\toriginal_size:\toffset:\ttype:\tlifelong:\tlife_start:\tlife_end:\tname:",
            *(f"%{id}T\t{row}" for id, row in enumerate(tensors)),
            "%0CT\t#0S\t#0S\t&0\tControl\tLifeLongNone\t0\t1\tDefault/Op-op0",
        ],
        "Nodes": [f"${id}\t{row}" for id, row in enumerate(nodes)],
        "Union Tensors Info": members("union", unions),
        "Original Contiguous Tensors Info": members("contiguous", lists),
        "Processed Contiguous Tensors Info": members("contiguous", lists),
        "Stream Groups": list(groups),
        "Merged Blocks": ["start_offset:\tsize:", *([f"0\t{total}"] if total else [])],
    }
    body = "\n\n".join(f"All {title}:\n\n" + "".join(f"{row}\n" for row in rows) for title, rows in sections.items())
    return f"{body}\nTotal Memory Size after reused:{total}"


SAMPLE = dump(
    [
        tensor(512, 0),
        tensor(1024, 512, raw=1000),
        tensor(512, 1536),
        tensor(512, 2048, lifelong="GraphEnd"),
        tensor(512, 2048),
        tensor(512, 0),
        tensor(0, 0, raw=64),
    ],
    [
        node("0P", "0T 1T", "2T", signals="0CT"),
        node("0T 1T 0T", "3T", waits="0CT", signals="1CT"),
        node("3T", "4T", waits="1CT", stream=1),
        node("4T", "5T", stream=1),
        node("5T", "6T", stream=2),
    ],
    total=2560,
    unions=[(3, 4, 3)],
    lists=[(0, 1)],
    groups=["stm1 stm7 stm2 "],
)


def broken_rules(text):
    artefact = somas_dump.parse(text)
    judged = (each for each in catalog.properties("somas") if artefact.family in each.families and each.basis == "law")
    verdicts = ((each.id, each.judge(artefact.case, artefact.outcome)) for each in judged if artefact.outcome)
    return [id for id, verdict in verdicts if isinstance(verdict, Violation)]


def line_of(text, part):
    return text[: text.index(part)].count("\n") + 1


def test_reads_every_section():
    artefact = somas_dump.parse(SAMPLE)
    problem = artefact.case
    assert [each.stream for each in problem.nodes] == [0, 0, 1, 1, 2]
    assert [each.users for each in problem.tensors] == [(0, 1), (0, 1), (0,), (1, 2), (2, 3), (3, 4), (4,)]
    assert [each.size for each in problem.tensors] == [512, 1024, 512, 512, 512, 512, 0]
    assert (problem.tensors[2].workspace, problem.tensors[3].lifelong) == (True, "end")
    assert (problem.tensor_name(5), problem.node_name(3)) == ("%5T", "$3(Op-op0)")
    assert (problem.events, problem.groups) == ((Event(1, 2),), ((1, 2),))
    assert (problem.unions, problem.lists) == (((3, 4),), (Contiguous((0, 1)),))
    assert artefact.outcome == (Plan((0, 512, 1536, 2048, 2048, 0, 0), 2560),)
    assert artefact.notes == ()
    assert broken_rules(SAMPLE) == []


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text + "\n\n",
        lambda text: text.replace("\n", " \n\n"),
        lambda text: text.replace("\n\n", "\n"),
        lambda text: text.expandtabs(),
        lambda text: "The plan of step 3\n\n" + text,
    ],
)
def test_a_dump_as_people_save_it_reads_the_same(save, tmp_path):
    (tmp_path / "plan.ir").write_bytes(save(SAMPLE).encode())
    assert read(tmp_path / "plan.ir") == somas_dump.parse(SAMPLE)


def ascend(guest):
    """Two members of 512 bytes and a lone one, with their gaps: [0, 2048) and [2048, 3584). Then one more tensor."""
    tensors = [tensor(1024, 512, 480), tensor(1024, 1024, 4), tensor(1536, 2560, 4), tensor(512, guest, 4)]
    return dump(tensors, [node(outputs="0T 1T 2T 3T")], 4096, lists=[(0, 1), (2,)])


def test_ascend_gaps_are_taken_out_of_the_sizes():
    problem = somas_dump.parse(ascend(3584)).case
    assert [each.size for each in problem.tensors] == [512] * 4
    assert [each.gap for each in problem.lists] == [512, 512]
    assert broken_rules(ascend(3584)) == []


@pytest.mark.parametrize("gap", [0, 1536, 2048, 3072])
def test_a_tensor_in_an_ascend_gap_is_illegal(gap):
    assert broken_rules(ascend(gap)) == ["somas.no-live-overlap"]


def test_paired_ascend_lists_are_legal():
    tensors = [tensor(1024, 512, 4), tensor(1024, 1024, 4)] * 2
    nodes = [node(outputs="0T 1T"), node("0T 1T", "2T 3T")]
    assert broken_rules(dump(tensors, nodes, 2048, unions=[(0, 2), (1, 3)], lists=[(0, 1), (2, 3)])) == []


def test_only_the_later_members_of_a_cpu_list_may_be_unaligned():
    def packed(last):
        tensors = [tensor(100, 0), tensor(412, 100, raw=8), tensor(512, last)]
        return dump(tensors, [node(outputs="0T 1T 2T")], 2048, lists=[(0, 1)])

    assert broken_rules(packed(512)) == []
    assert len(broken_rules(packed(520))) == 1


@pytest.mark.parametrize(("offset", "broken"), [(512, []), (0, ["somas.no-live-overlap"])])
def test_a_tensor_is_live_from_the_node_that_cleans_it(offset, broken):
    nodes = [node(outputs="1T"), node("0T", name="Default/AtomicAddrClean-op1"), node("1T"), node(outputs="0T")]
    assert broken_rules(dump([tensor(512, 0), tensor(512, offset)], nodes, 1024)) == broken


def test_a_reader_on_another_stream_waits_for_the_latest_writer():
    nodes = [node("0T", name="Default/MemSet-op1"), node(outputs="1T"), node(outputs="0T"), node("0T", "2T", stream=1)]
    assert broken_rules(dump([tensor(512, 0), tensor(512, 512), tensor(512, 512)], nodes, 1024)) == []


@pytest.mark.parametrize(("offset", "broken"), [(0, "somas.no-live-overlap"), (1024, "somas.in-bounds")])
def test_a_tensor_takes_its_raw_size_however_little_it_reserves(offset, broken):
    tensors = [tensor(512, offset, raw=1000), tensor(512, 512)]
    assert broken_rules(dump(tensors, [node(outputs="0T 1T")], 1536)) == [broken]


def test_a_subgraph_called_twice_keeps_its_tensors_live():
    nodes = [node(outputs="0T"), node(outputs="1T"), node(outputs="0T")]
    assert broken_rules(dump([tensor(512, 0), tensor(512, 0)], nodes, 512)) == ["somas.no-live-overlap"]


def test_a_dump_from_before_solving_is_a_problem_without_a_plan():
    artefact = somas_dump.parse(dump([tensor(512, 0), tensor(512, 0)], [node(outputs="0T 1T")], 0))
    assert artefact.outcome is None and "before solving" in artefact.notes[0]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("&1536", "&15x6", "expected a row like"),
        ("&1536", "&" + "9" * 5000, "expected a row like"),
        ("LifeLongGraphEnd", "LifeLongSoon", "is not one of"),
        ("%2T\t#", "%3T\t#", "expected the row of %2T"),
        ("$3\t", "$4\t", "expected the row of $3"),
        ("inputs[%5T", "inputs[%70T", "%70T is not under"),
        ("inputs[%3T", "inputs[%5T", "which no earlier node writes"),
        ("ctrl_inputs[%1CT", "ctrl_inputs[%9CT", "which no earlier node sends"),
        ("All Stream Groups:", "All Merged Blocks:", "expected `All Stream Groups:`"),
        ("stm1 stm7 stm2", "stm2 stm1", "a group runs stream 2 before 1"),
    ],
)
def test_a_malformed_row_gets_its_line_and_the_cause(old, new, cause):
    with pytest.raises(NoVerdict, match=f"^line {line_of(SAMPLE, old)}: ") as refusal:
        somas_dump.parse(SAMPLE.replace(old, new))
    assert cause in str(refusal.value) and len(str(refusal.value)) < 400


def test_a_dump_cut_anywhere_is_refused():
    for length in range(len("All Parameters:"), len(SAMPLE)):
        text = SAMPLE[:length]
        assert somas_dump.recognises(text)
        with pytest.raises(NoVerdict, match=f"^line {text.rstrip().count(chr(10)) + 1}: the file is cut short"):
            somas_dump.parse(text)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("All Tensors:\n\nindex:\tsize:\treal_size:\toffset:\taddr:\ttype:\tlifelong:\n", "line 3: .* r1.1,"),
        ("All Tensors:\nindex:\tsize:\treal_size:\toffset:\taddr:\ttype:\tlifelong:\tlife_start:\n", "r1.2 to r1.7"),
        ("Somas EDGE src=n0, srcstm=0, dst=n1, dststm=0, workspace=0, size=4\n", "line 1: .* offline log"),
        (SAMPLE + "\n" + SAMPLE, "a file of its own"),
    ],
    ids=["r1.1", "r1.7", "offline", "two dumps"],
)
def test_other_files_of_somas_are_refused_by_name(text, named):
    assert somas_dump.recognises(text)
    with pytest.raises(NoVerdict, match=named):
        somas_dump.parse(text)


def test_a_dump_past_the_limit_is_refused():
    with pytest.raises(NoVerdict, match="at most 8,000,000 lines"):
        somas_dump.parse("\n" * somas_sections.MAX_LINES + SAMPLE)


def mutated(text, random):
    lines = text.split("\n")
    line, place = random.randrange(len(lines)), random.randrange(len(text))
    digit = random.choice([place for place, character in enumerate(text) if character.isdigit()])
    match random.randrange(8):
        case 0:
            del lines[line]
        case 1:
            lines.insert(line, random.choice(lines))
        case 2:
            return text[:place] + text[place + random.randint(1, 30) :]
        case 3:
            return text[:place] + random.choice("%$#&[],\t\n\0\x1b-TPé٣") + text[place:]
        case 4:
            return text[:digit] + random.choice(["", "-1", "9" * 17, "9" * 20]) + text[digit + 1 :]
        case _:
            return text[:digit] + str(random.randrange(7)) + text[digit + 1 :]
    return "\n".join(lines)


def test_every_fuzzed_dump_gets_a_verdict_or_a_refusal_with_a_line():
    random, ends = Random(0), set()
    for _ in range(1500):
        text = random.choice([SAMPLE, ascend(3584)])
        for _ in range(random.randint(1, 3)):
            text = mutated(text, random)
        try:
            ends.add("illegal" if broken_rules(text) else "legal")
        except NoVerdict as refusal:
            line, _, cause = str(refusal).removeprefix("line ").partition(": ")
            assert 1 <= int(line) <= text.count("\n") + 1 and cause.isprintable(), text
            ends.add("refused")
    assert ends == {"legal", "illegal", "refused"}

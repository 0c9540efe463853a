"""The reader and the writer of MiniMalloc's CSV."""

from itertools import combinations
from random import Random

import pytest

from anfcheck.conformance.common.errors import NoVerdict
from anfcheck.conformance.formats.reading import read
from anfcheck.conformance.formats.tables import buffers as minimalloc_csv, rows as minimalloc_table
from anfcheck.conformance.formats.tables.buffers import Dialect
from anfcheck.oracle.somas import order, planner
from anfcheck.oracle.somas.model import Hole, Node, Plan, Problem, Tensor
from anfcheck.properties.somas.sweep.search import find_overlap
from anfcheck.strategies.operation import Support
from anfcheck.strategies.somas.bounds import lower_bound
from anfcheck.strategies.somas.families import PROBLEMS
from support import cases

SAMPLE = """\
id,lower,upper,size,alignment,hint,gaps,offset
a,0,90,8,4,-1,20-40 50-70@0:2,0
b,20,40,8,1,0,,0
c,50,70,6,2,-1,,2
"""


def meaning(text, **dialect):
    artefact = minimalloc_csv.parse(text, Dialect(**dialect))
    return artefact.case, artefact.outcome


def overlaps(text, **dialect):
    problem, (plan,) = meaning(text, **dialect)
    return find_overlap(problem, plan) is not None


def test_reads_every_column():
    artefact = minimalloc_csv.parse(SAMPLE)
    assert [node.name for node in artefact.case.nodes] == [f"time={time}" for time in (0, 20, 40, 50, 70)]
    assert artefact.case.tensors == (
        Tensor(8, 0, (4,), alignment=4, holes=(Hole(1, 1), Hole(3, 3, 0, 2)), name="a"),
        Tensor(8, 1, name="b"),
        Tensor(6, 3, alignment=2, name="c"),
    )
    assert artefact.outcome == (Plan((0, 0, 2), 8),)
    assert artefact.notes == ()


def test_legacy_names_are_read_and_their_end_is_inclusive():
    legacy = "offset,gaps,note,size,end,begin,buffer_id,alignment\n0,20-39 50-69@0:2,x,8,89,0,a,4\n"
    legacy += "0,,y,8,39,20,b,1\n2,,z,6,69,50,c,2\n"
    assert meaning(legacy) == meaning(SAMPLE)
    assert meaning(legacy.replace("begin", "start").replace("_id", "")) == meaning(SAMPLE)


@pytest.mark.parametrize(
    "header",
    [
        "id,lower,upper,size,align,offset",
        "Name,Start,Upper,Size (bytes),Alignment,Address",
        "tensor,first_use,upper,nbytes,align,mem_offset",
        "# buffer-id,start time,upper,size_in_bytes,ALIGN,Offset [bytes]",
        "tensorID,firstUse,Upper,SizeInBytes,align,byteOffset",
    ],
)
def test_the_usual_names_are_read_and_so_is_hexadecimal(header):
    artefact = minimalloc_csv.parse(f"{header}\na,0,2,0x40,0X4a,8\n")
    assert artefact.case.tensors == (Tensor(64, 0, alignment=74, name="a"),)
    assert artefact.outcome == (Plan((8,), 72),) and artefact.notes == ()


def with_column(heading, one, other):
    return f"id,lower,upper,size,{heading},offset\na,0,2,64,{one},0\nb,1,3,64,{other},64\n"


@pytest.mark.parametrize(
    ("heading", "one", "other"),
    [
        ("name", "x", "y"),
        ("dtype", "f32", "i8"),
        ("Remarque", "3 rows", ""),
        ("shape", "16", "4x4"),
        ("layer", "1", "2"),
        ("", "0", "1"),
        ("alias", "", ""),
        ("stream", "0", "0"),
        ("Device", "npu", "npu"),
    ],
)
def test_a_column_that_cannot_change_the_verdict_does_no_harm(heading, one, other):
    assert minimalloc_csv.parse(with_column(heading, one, other)) == minimalloc_csv.parse(with_column("", "", ""))


@pytest.mark.parametrize(
    ("heading", "one", "other"),
    [
        ("algin", "64", "n/a"),
        ("unit", "KiB", "KiB"),
        ("where", "0x10", "1 KiB"),
        ("stream", "0", "1"),
        ("device", "cpu", "npu"),
        ("memory_type", "", "SRAM"),
        ("alias_of", "", "a"),
        ("is_output", "True", "False"),
    ],
)
def test_a_column_that_could_change_the_verdict_is_named_with_the_flag_that_settles_it(heading, one, other):
    text = with_column(heading, one, other)
    with pytest.raises(NoVerdict, match=f"`{heading}` could change the verdict.*--column {heading}=ignore"):
        meaning(text)
    assert meaning(text, columns=((heading, "ignore"),)) == meaning(with_column("", "", ""))


@pytest.mark.parametrize(
    ("heading", "column", "usual"),
    [
        ("bytes", "size", "size"),
        ("last_use", "upper", "upper"),
        ("start", "lower", "lower"),
        ("addr", "offset", "offset"),
    ],
)
def test_of_two_headings_for_one_column_neither_wins_until_one_is_chosen(heading, column, usual):
    text = with_column(heading, 1, 2)
    with pytest.raises(NoVerdict, match=f"both name the column `{column}`.*--column {heading}={column}"):
        meaning(text)
    assert meaning(text, columns=((usual, column),)) == meaning(with_column("", "", ""))
    assert meaning(text, columns=((heading, column),)) == meaning(text.replace(f",{usual}", ",note", 1))


def test_a_capacity_is_that_of_the_rows_arena():
    assert meaning(with_column("capacity", 100, ""))[0].capacities == (100,)
    assert meaning(with_column("pool,capacity", "0,100", "sram,200"))[0].capacities == (100, 200)
    with pytest.raises(NoVerdict, match=r"line 3: its arena has another capacity on line 2.*capacity=ignore"):
        meaning(with_column("capacity", 100, 200))


TOUCHING = "id,lower,{},size,offset\na,0,1,64,0\nb,1,2,64,32\n"


def test_a_heading_or_the_flag_says_whether_lifetimes_that_touch_overlap():
    assert overlaps(TOUCHING.format("last_use")) and not overlaps(TOUCHING.format("upper"))
    assert "--lifetimes inclusive" in minimalloc_csv.parse(TOUCHING.format("upper")).notes[0]
    for heading in ("upper", "last_use", "end"):
        assert overlaps(TOUCHING.format(heading), lifetimes="inclusive")
        assert not overlaps(TOUCHING.format(heading), lifetimes="half-open")


def test_an_ambiguous_heading_is_refused_exactly_when_the_two_readings_disagree():
    random, refused = Random(1), 0
    for _ in range(100):
        rows = ((random.randint(0, 5), random.randint(0, 2), random.randint(0, 4)) for _ in range(3))
        text = "id,start,end,size,offset\n" + "".join(f"x,{low},{low + more},2,{at}\n" for low, more, at in rows)
        verdicts = {overlaps(text, lifetimes=reading) for reading in ("half-open", "inclusive")}
        if len(verdicts) == 1:
            assert {overlaps(text)} == verdicts
        else:
            refused += 1
            with pytest.raises(NoVerdict, match="--lifetimes inclusive or --lifetimes half-open"):
                meaning(text)
    assert 10 < refused < 90


@pytest.mark.parametrize(("lower", "upper"), [(0, "-1"), (-1, "-1"), (0, "inf"), (0, ""), (3, "0")])
def test_a_buffer_that_may_be_never_freed_is_not_dropped(lower, upper):
    text = f"name,first_use,last_use,size,offset\nweights,{lower},{upper},64,0\nb,5,9,64,0\n"
    with pytest.raises(NoVerdict, match=f"line 2: .*--never-freed={upper}$"):
        meaning(text)
    assert overlaps(text, never_freed=upper)


def test_an_empty_lifetime_holds_nothing_only_if_the_user_says_so():
    text = "id,lower,upper,size,offset\nscratch,1,1,64,0\nb,0,2,64,0\n"
    with pytest.raises(NoVerdict, match=r"line 2: .*--lifetimes inclusive"):
        meaning(text)
    assert overlaps(text, lifetimes="inclusive") and not overlaps(text, lifetimes="half-open")


def test_a_table_above_another_is_not_taken_for_its_title():
    with pytest.raises(NoVerdict, match="line 3: "):
        meaning("id,lower,upper,size,offset\nx,0,1,8,0\n" + SAMPLE)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.rstrip(),
        lambda text: text.replace("\n", "\n\n,,,,,,,\n"),
        lambda text: text.replace(",", ";"),
        lambda text: text.replace(",", "\t"),
        lambda text: text.replace(",", " , "),
        lambda text: text.replace("\n", ",,\n"),
        lambda text: text.replace("id,lower,upper", "ID,Lower,UPPER"),
        lambda text: "".join('"' + line.replace(",", '","') + '"\n' for line in text.splitlines()),
        lambda text: 'Buffers of "net", by size, id\n\n' + text,
        lambda text: "sep=;\n" + text.replace(",", ";").replace(";8;", ";8,00;"),
        lambda text: text.replace(",90,", ",90.0,"),
        lambda text: text.replace(",0,90,", f",0E+00,{90:.18e},"),
        lambda text: ("#TYPE System.Object\n" + text).replace("\n", "\r\n").encode("utf-16"),
        lambda text: ("\ufeff" + text.replace(",", "\t")).encode("utf-16-be"),
        lambda text: ("Mémoire\n" + text).encode("cp1252"),
        lambda text: ("内存\n" + text).encode("gbk"),
    ],
)
def test_a_file_as_people_save_it_reads_the_same(save, tmp_path):
    (tmp_path / "plan.csv").write_bytes(saved.encode() if isinstance(saved := save(SAMPLE), str) else saved)
    assert read(tmp_path / "plan.csv") == minimalloc_csv.parse(SAMPLE)


def test_without_offsets_it_is_a_problem_and_with_some_those_are_pins():
    assert minimalloc_csv.parse("id,lower,upper,size\na,0,1,4\n").outcome is None
    artefact = minimalloc_csv.parse("id,lower,upper,size,offset\na,0,1,4,8\nb,0,1,4,\n")
    assert artefact.outcome is None and [tensor.pin for tensor in artefact.case.tensors] == [8, None]
    assert "line 3 has no offset" in artefact.notes[0]


def test_buffers_with_one_id_are_told_apart_by_line():
    problem = minimalloc_csv.parse("id,lower,upper,size\na,0,1,4\n\na,0,1,4\nb,0,1,4\n").case
    assert [tensor.name for tensor in problem.tensors] == ["a(line 2)", "a(line 4)", "b"]


@pytest.mark.parametrize(
    ("old", "new", "refusal"),
    [
        ("upper,", "top,", "line 1: the header has no column `upper`"),
        ("b,20,40,8,1,0,,0", "b,20,40", "line 3: the header has 8 fields, but this row has 3"),
        ("b,20,40,8,", "b,20,40,8,192,", "line 3: the header has 8 fields, but this row has 9"),
        ("b,20,40,8,", 'b,20,40,"8,000",', "line 3: `size` is `8,000`"),
        ("b,20,40,8,", "b,20,40,1.04858E+06,", "line 3: `size` is `1.04858E"),
        ("b,20,40,8,", "b,20,40,8.5E+00,", "line 3: `size` is `8.5E"),
        ("b,20,40,8,", "b,20,40,,", "line 3: `size` is empty"),
        ("b,20,40,8,", "b,20,40,-8,", "line 3: the size -8 is negative"),
        ("b,20,40,8,", f"b,20,40,{2**60},", "line 3: not a well-formed problem: b has size"),
        ("b,20,40,8,1", "b,20,40,8,0", "line 3: the alignment 0"),
        ("b,20,40", "b,40,20", "line 3: the lifetime from 40 ends at `20`"),
        ("b,20", '"b,20', "line 3: not a row of CSV"),
        ("20-40", "20..40", "line 2: the gap `20..40`"),
        ("20-40", "20-99", "line 2: the gap .* is not a part of the lifetime"),
        ("20-40", "20-60", "line 2: two gaps overlap"),
        ("@0:2", "@0:9", "line 2: the window 0:9"),
        (",,2\n", ",,2\nTotal,70,200,22,7,-2,,2\n", "line 5: this looks like a row of totals"),
        (SAMPLE.partition("\n")[2], "", "line 1: no row follows"),
    ],
)
def test_a_malformed_file_gets_the_line_and_the_cause(old, new, refusal):
    text = SAMPLE.replace(old, new)
    assert minimalloc_csv.recognises(text)
    with pytest.raises(NoVerdict, match=f"^{refusal}"):
        minimalloc_csv.parse(text)


def test_a_file_past_the_limit_is_refused():
    with pytest.raises(NoVerdict, match="at most 4,000,000 lines"):
        minimalloc_csv.parse(SAMPLE + "\n" * minimalloc_table.MAX_LINES)


def random_buffer(random):
    """Its row, and the (time, byte) cells that it holds."""
    lower, size, offset = random.choice([-2, 0, 1, 2, 3, 4, 5, 6]), random.randint(0, 4), random.randint(0, 5)
    upper = lower + random.randint(0, 6)
    start, stop = sorted(random.randint(lower, upper) for _ in range(2))
    low, high = sorted(random.randint(0, size) for _ in range(2))
    held = {
        (time, offset + byte)
        for time in range(lower, upper)
        for byte in (range(low, high) if start <= time < stop else range(size))
    }
    return f"x,{lower},{upper},{size},{start}-{stop}@{low}:{high},{offset}\n", held


def test_verdicts_are_those_of_the_cells_that_the_rows_hold():
    random, illegal = Random(0), 0
    for _ in range(400):
        rows, cells = zip(*(random_buffer(random) for _ in range(4)), strict=True)
        artefact = minimalloc_csv.parse("id,lower,upper,size,gaps,offset\n" + "".join(rows), Dialect("half-open"))
        clashes = [(one, other) for one, other in combinations(range(4), 2) if cells[one] & cells[other]]
        found = find_overlap(artefact.case, artefact.outcome[0])
        assert found in clashes if clashes else found is None, rows
        illegal += bool(clashes)
    assert 50 < illegal < 350


def test_what_is_written_reads_back_with_the_same_meaning():
    support = Support(("lifelong", "zero-sizes", "alignment", "mixed-alignment", "odd-sizes", "holes", "huge-sizes"))
    for problem in cases(PROBLEMS, 150, support=support):
        if problem.tensors:
            plan = planner.plan(problem)
            back = minimalloc_csv.parse(minimalloc_csv.write(problem, plan))
            assert back.outcome == (Plan(tuple(offset or 0 for offset in plan.offsets), plan.footprint),)
            assert order.may_share(back.case) == order.may_share(problem)
            assert lower_bound(back.case) == lower_bound(problem)


def test_the_writer_keeps_pins_and_quotes_names():
    problem = Problem((Node(),), (Tensor(4, 0, pin=8, name='a,"b"'), Tensor(4, 0, name="c")))
    assert minimalloc_csv.parse(minimalloc_csv.write(problem)).case.tensors == problem.tensors


def test_the_writer_refuses_what_the_format_cannot_say():
    with pytest.raises(NoVerdict, match="several streams"):
        minimalloc_csv.write(Problem((Node(0), Node(1)), (Tensor(4, 0),)))


@pytest.mark.parametrize("column", ["mem_id", "Arena", "pool"])
@pytest.mark.parametrize(
    ("one", "other", "heights"),
    [
        ("1", "2", (0, 8, 4)),
        ("0", "1", (8, 4)),
        ("SRAM", "dram", (0, 4, 8)),
        ("1", "0x1", (8,)),
        ("SRAM 1", "sram_1.", (8,)),
    ],
)
def test_buffers_of_different_arenas_may_have_one_offset(column, one, other, heights):
    artefact = minimalloc_csv.parse(f"id,lower,upper,size,{column},offset\na,0,2,8,{one},0\nb,0,2,4,{other},0\n")
    assert artefact.outcome[0].heights == heights and artefact.notes == ()
    assert (find_overlap(artefact.case, *artefact.outcome) is None) == (len(heights) > 1)
    back = minimalloc_csv.parse(minimalloc_csv.write(artefact.case, *artefact.outcome))
    assert back.outcome == artefact.outcome


def test_a_buffer_without_an_arena_is_refused():
    with pytest.raises(NoVerdict, match="line 3: `arena` is empty"):
        minimalloc_csv.parse("id,lower,upper,size,mem_id\na,0,2,8,1\nb,0,2,4,\n")

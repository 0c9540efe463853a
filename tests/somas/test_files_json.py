"""Problems and plans in our own JSON."""

import re

import pytest

from anfcheck.conformance.common.errors import NoVerdict
from anfcheck.conformance.formats.reading import read
from anfcheck.conformance.formats.stored import MAX_FILE_BYTES
from support import CHECKOUT

STORED_PLAN = (CHECKOUT / "examples/plans/illegal.json").read_text()
BARE_PROBLEM = '{"nodes": [{}, {}],\n "tensors": [{"size": 8, "producer": 0, "consumers": [1]}]}\n'
DEEP = "[" * 100_000 + "]" * 100_000


def read_saved(folder, text, encoding="utf-8"):
    (path := folder / "plan.json").write_bytes(text.encode(encoding))
    return read(path)


@pytest.mark.parametrize("text", [STORED_PLAN, BARE_PROBLEM], ids=["stored", "bare"])
def test_a_file_as_people_save_it_reads_the_same(text, tmp_path):
    clean, saved = read_saved(tmp_path, text), read_saved(tmp_path, "\ufeff\r\n" + text.replace("\n", "\r\n\r\n"))
    assert clean.case.tensors and (saved.case, saved.outcome) == (clean.case, clean.outcome)
    assert read_saved(tmp_path, text, "utf-16") == clean


@pytest.mark.parametrize(
    ("text", "encoding", "cause"),
    [
        (BARE_PROBLEM.replace("8,", "8"), "utf-8", "line 2"),
        (BARE_PROBLEM.replace("8", '"8"'), "utf-8", r"tensors\[0\].size"),
        (f'{{"nodes": [], "extra": {DEEP}}}', "utf-8", "nested too deeply"),
    ],
    ids=["syntax", "type", "nesting"],
)
def test_a_malformed_file_gets_its_cause(text, encoding, cause, tmp_path):
    with pytest.raises(NoVerdict, match=cause):
        read_saved(tmp_path, text, encoding)


@pytest.mark.parametrize("text", [STORED_PLAN, BARE_PROBLEM], ids=["stored", "bare"])
def test_a_whole_number_may_end_in_point_zero(text, tmp_path):
    floats = re.sub(r"(?<=[ \[])(\d+)(?=[,\]}])", r"\1.0", text)
    assert "0.0" in floats and read_saved(tmp_path, floats) == read_saved(tmp_path, text)


def test_a_number_with_a_point_is_never_rounded(tmp_path):
    big = 2**53 - 1
    assert read_saved(tmp_path, BARE_PROBLEM.replace("8", f"{big}.00")).case.tensors[0].size == big
    with pytest.raises(NoVerdict, match=r"got `float` - at `\$.tensors\[0\].size"):
        read_saved(tmp_path, BARE_PROBLEM.replace("8", "8.00000000000000000001"))


def test_a_file_past_the_limit_is_refused(tmp_path):
    with (path := tmp_path / "plan.json").open("wb") as sparse:
        sparse.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(NoVerdict, match="at most 1 GiB"):
        read(path)

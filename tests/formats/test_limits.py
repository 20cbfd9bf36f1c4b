"""Input past a limit is refused with its place, and input below it is read in time that grows with its size."""

import gzip
import shutil
import time
import tracemalloc

import pytest

from cpbenchy.formats import FORMATS, read_dzn
from cpbenchy.formats.minizinc.compiler import load_minizinc
from cpbenchy.formats.xcsp3 import reader
from cpbenchy.support import files
from cpbenchy.support.errors import FormatError, InstanceError, Unsupported, UsageError
from cpbenchy.support.importing import imported

XML = (
    '<instance><variables><array id="x" size="[9]"> 0 1 </array></variables><constraints>\n%s</constraints></instance>'
)
DOUBLING = "a0=[1];\n" + "".join(f"a{i + 1}=[a{i},a{i}];\n" for i in range(60))
REFUSED = [
    ("cnf", "c\np cnf 200000001 0\n", ":2: more than 200,000,000 variables"),
    ("wcnf", "h 1 0\nh 200000001 0\n", ":2: more than 200,000,000 variables"),
    ("opb", "1 x1 >= 1;\n" + "9" * 20_001 + " x1 >= 1;", ":2: an integer of more than 20,000 digits"),
    ("xcsp3", XML % "<allEqual> 0x100000001 -1x100000000 </allEqual>", ":2: a list or group of more than"),
    ("flatzinc", "".join(f"var set of 1..1000000: s{i};\n" for i in range(51)), ":51: sets over more than"),
    ("flatzinc", "array [1..1] of int: a = [[1]];", ":1: expected a flat array"),
    ("flatzinc", "var 1..2: x; constraint cpbenchy_table_int([x],[[1]]); solve satisfy;", "expected a flat array"),
    ("flatzinc", "constraint cpbenchy_table_int([1],1); solve satisfy;", ":1: expected an array as the table"),
    ("flatzinc", "constraint cpbenchy_regular([1],1,1,1,{1}); solve satisfy;", ":1: expected a number of symbols"),
    ("flatzinc", '{"variables":' + "[" * 99_999, "nested more than 100 deep"),
    ("flatzinc", "/* " * 50_000, ":1: expected a value"),
    ("flatzinc", '"' + '\\"' * 50_000, ":1: expected a value"),
    ("dzn", DOUBLING, "stand for more than 5,000,000 items"),
    ("dzn", "a=1..5000001 union {0};", ":1: names and ranges"),
    ("dzn", "a=[" + "1:" * 5000 + "1];", ":1: an expression nested"),
    ("dzn", "a=" + "(" * 40 + "1" + ("+1" * 50 + ")") * 40 + ";", ":1: an expression nested"),
    ("dzn", "a=1++2;", ":1: expected operands that fit"),
    ("jsplib", "n_jobs=1; n_machines=1; job_task_machine=1..999999999999;", "in the field job_task_machine"),
    ("rcpsp", "n_res=0; rr=[]; d=[]; suc=[]; n_tasks=999999999999;", "in the field d"),
]


def load(folder, format, text):
    (path := folder / "instance").write_text(text)
    return (read_dzn if format == "dzn" else imported(FORMATS[format].load))(str(path))


@pytest.mark.parametrize(("format", "text", "message"), REFUSED, ids=range(len(REFUSED)))
def test_a_short_file_that_stands_for_too_much_is_refused(tmp_path, format, text, message):
    with pytest.raises(InstanceError, match=message):
        load(tmp_path, format, text)


def test_a_bomb_is_refused_without_being_held(tmp_path):
    (path := tmp_path / "bomb").write_bytes(gzip.compress(b"1" * 2**20) * 33)
    tracemalloc.start()
    try:
        with pytest.raises(Unsupported, match="bomb: a file of more than 32 MiB"):
            files.text(str(path), 32 << 20)
        assert tracemalloc.get_traced_memory()[1] < 12 << 20
    finally:
        tracemalloc.stop()
    assert files.text(str(path)) == "1" * (33 << 20)


@pytest.mark.parametrize(
    ("format", "unit", "what"), [("wcnf", "1 ", "line"), ("wcnf", "123456\n", "clause"), ("opb", "1 x1\n", "statement")]
)
def test_what_never_ends_is_refused(tmp_path, monkeypatch, format, unit, what):
    monkeypatch.setattr(files, "MAX_LINE_BYTES", 1 << 20)
    with pytest.raises(Unsupported, match=f":1: a {what} of more than 1 MiB"):
        load(tmp_path, format, unit * 400_000 * (2 if what == "line" else 1))


def test_a_clause_of_many_blocks_is_read(tmp_path):
    assert load(tmp_path, "cnf", "p cnf 1 2\n" + "100000\n" * 150_000 + "100001 0\n1 0\n").variable_count == 100_002


def test_a_carriage_return_ends_a_line_for_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_LINE_BYTES", 20)
    (path := tmp_path / "lines").write_bytes(b"ab\r" * 50 + b"c\r\n" * 50)
    assert b"".join(block for _, block in files.line_blocks(str(path), 5)) == b"ab\n" * 50 + b"c\n" * 50 + b"\n"


def test_tags_are_counted_for_each_element(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "MAX_ELEMENT_TAGS", 30_000)
    rows = "<args> x[0] x[1]                </args>" * 20_000
    (path := tmp_path / "group.xml").write_text(XML % f"<group><allEqual> %0 %1 </allEqual>{rows}</group>")
    assert sum(len(batch.lines) for batch in reader.read_xcsp3(str(path)).constraints) == 20_000
    with pytest.raises(Unsupported, match=":2: an element with more than 30,000 tags"):
        load(tmp_path, "xcsp3", XML % f"<sum>{rows * 2}</sum>")


def test_blank_lines_take_linear_time(tmp_path):
    start = time.process_time()
    with pytest.raises(FormatError, match="expected the section"):
        load(tmp_path, "rcpsp", "supersource" + "\n" * 100_000)
    assert time.process_time() - start < 1


def test_the_limit_on_sets_is_none_on_index_sets(tmp_path):
    text = "array [1..0] of var int: a :: output_array([1..0,1..9999999]) = []; solve satisfy;"
    assert load(tmp_path, "flatzinc", text).structure.show([]) == ["a = array2d(1..0, 1..9999999, []);"]


@pytest.mark.parametrize(
    ("text", "message"),
    [("#" * 2**19, "more than 256 KiB"), ("a." * 100 + "a = 1", ":1: a key of more"), ("a = " + "[" * 9999, "nested")],
    ids=range(3),
)
def test_settings_have_limits(tmp_path, text, message):
    (path := tmp_path / "rules.toml").write_text(text)
    with pytest.raises(UsageError, match=message):
        files.read_toml(str(path))


@pytest.mark.skipif(not shutil.which("minizinc"), reason="needs minizinc")
def test_a_model_as_windows_saves_it(tmp_path):
    (tmp_path / "part.mzn").write_text("int: n;")
    (model := tmp_path / "M.MZN").write_text('include "part.mzn"; var 1..n: x; solve satisfy;')
    (data := tmp_path / "d.dzn").write_text("n = 7;", encoding="utf-8-sig")
    assert load_minizinc(str(model), str(data)).high.max() == 7
    data.write_text("\nn = = 7;", encoding="utf-8-sig")
    with pytest.raises(FormatError, match=r"d\.dzn:2: MiniZinc cannot"):
        load_minizinc(str(model), str(data))


def test_much_white_space_does_not_stall_the_detection(tmp_path):
    from cpbenchy import formats

    (path := tmp_path / "a.opb").write_text(" " * 1_000_000 + "?")
    assert formats.detect(str(path)) == "opb"

"""Files as old collections have them, and files whose name says something else than their content."""

import gzip

import pytest

from cpbenchy import formats
from cpbenchy.formats.scheduling.loading import read_project
from cpbenchy.support.errors import InstanceError
from project import solve_here

# In the shops, the second machine has 4 + 3 to do. The project's two tasks of 3 and 4 share a resource.
JOBS = b"2 2\n0 2 1 3\n1 4 0 1\n"
FILES = {
    "a.jss": (b"#", JOBS, 7),
    "a.fjs": (b"#", b"2 2 1\n2 1 1 2 1 2 3\n2 1 2 4 1 1 1\n", 7),
    "a.rcp": (b"#", b"4 1\n1\n0 0 2 2 3\n3 1 1 4\n4 1 1 4\n0 0 0\n", 7),
    "a.wcnf": (b"c", b"h 1 2 0\n7 -1 0\n9 -2 0\n", 7),
    "a.opb": (b"*", b"min: +7 x1 +9 x2 ;\n+1 x1 +1 x2 >= 1 ;\n", 7),
}
BANNERS = [b" +++++\n +++++ EOF +++++\n", b"\n++++++ END OF DATA ++++++", b"*****\n", b"EOF\n"]


@pytest.mark.parametrize("name", FILES)
def test_latin_1_comments_and_closing_marks_are_skipped(tmp_path, name):
    comment, content, optimum = FILES[name]
    for ending in [b"\x1a", b"\x1a\r\n\x1a\x1a", *BANNERS * (comment == b"#")]:
        (path := tmp_path / name).write_bytes(comment + b" M\xfcller\r\n" + content + ending)
        ctx = solve_here(path, "ortools", formats.detect(str(path)))
        assert (ctx.status, ctx.objective) == ("optimal", optimum), (ending, ctx.error)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"2 3\n41 12 35\n22 51 17\n", "durations without machines, as in an open shop"),
        (b"4 2\n41 12 35 8\n22 51 17 9\n", "durations without machines, as in an open shop or a flow shop"),
        (b"jobs, machines, seed :\n2 2 87\nprocessing times :\n5 6\n7 8\nmachines :\n1 2\n2 1\n", "an open shop"),
        (b"instance a\n+++\n" + JOBS + b"+++\ninstance b\n+++\n" + JOBS, "several instances in one file"),
        (JOBS.replace(b"3", b"\xb3"), "expected an integer"),
    ],
)
def test_a_refusal_names_the_true_cause(tmp_path, content, message):
    (path := tmp_path / "a.txt").write_bytes(content)
    with pytest.raises(InstanceError, match=message):
        read_project(str(path), formats.detect(str(path)))


def test_a_wcnf_file_with_a_cnf_header_is_maxsat(project):
    text = "p cnf 2 3\n1 2 0\n-1 0\n-2 0\n"  # one of the three clauses must be false
    (project.folder / "a.wcnf.gz").write_bytes(gzip.compress(text.encode()))
    outcome = project.solve("a.wcnf.gz")
    assert (outcome.status, outcome.objectives[-1]) == ("OPTIMUM FOUND", 1)
    project.write("out", outcome.out)
    assert project.command("check", "a.wcnf.gz", "out").code == 0
    assert formats.detect(str(project.write("a.cnf", text))) == "cnf"


@pytest.mark.parametrize(
    ("name", "content", "options", "remark"),
    [
        ("shop.txt", JOBS, [], "jsplib, judging by the file's content"),
        ("a.cnf", b"h 1 0\n", [], "wcnf, judging by the file's content, though the extension stands for cnf"),
        (
            "a.cnf",
            b"p cnf 1 1\n1 0\n",
            ["--rules", "maxsat-2026"],
            "wcnf, as --format or the rules say, though the extension stands for cnf",
        ),
        ("a.cnf", b"p cnf 1 1\n1 0\n", [], None),
    ],
)
def test_a_comment_names_a_format_that_the_extension_does_not(project, name, content, options, remark):
    (project.folder / name).write_bytes(content)
    comments = project.solve(name, *options).lines("c")
    assert [line for line in comments if line.startswith("format")] == [f"format = {remark}"] * bool(remark)

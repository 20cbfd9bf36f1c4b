"""`cpbenchy convert` as a user runs it."""

import os
import resource
import signal

import pytest

import cpbenchy
from cpbenchy.testing.tester import outcome_of
from project import golomb, slow, thorough, wait_for
from writing import needs, optimum_of, solutions_on


def names_in(project):
    return sorted(os.listdir(project.folder))


@pytest.mark.parametrize(
    ("name", "cost", "note"),
    [
        ("out.cnf.gz", None, "the instance's objective is dropped"),
        ("out.wcnf.xz", 2, "The instance's objective is 15 - cost"),  # x = y = 3 would be worth 15
        slow("out.opb.bz2", -13, "The instance's objective is -cost"),
        slow("out.fzn.lzma", 13, "equals this file's cost"),
        slow("OUT.XML", 13, "equals this file's cost"),
    ],
)
def test_the_extension_gives_the_format_and_the_compression(name, cost, note, project):
    before, outcome = names_in(project), project.command("convert", "small.xml", "-o", name)
    assert (outcome.code, outcome.err) == (0, "") and note in outcome.out
    assert names_in(project) == sorted([*before, name])
    assert optimum_of(cpbenchy.read(project.folder / name)) == cost
    assert (b"instance" in (project.folder / name).read_bytes()) == (name == "OUT.XML")


def test_a_scheduling_instance_keeps_its_makespan(project):
    project.write("shop.jss", "2 2\n0 3 1 4\n1 5 0 6\n")  # the second job takes 11, and the first fits beside it
    assert project.command("convert", "shop.jss", "-o", "shop.xml").code == 0
    assert optimum_of(cpbenchy.read(project.folder / "shop.xml")) == 11


@needs("minizinc")
def test_a_model_with_data_and_unbounded_variables_gets_a_warning(project):
    project.write("m.mzn", "int: n; var int: x; var int: y; constraint x * y = n + x; solve satisfy;")
    project.write("m.dzn", "n = 7;")
    outcome = project.command("convert", "m.mzn", "m.dzn", "-o", "m.fzn")
    warning = "If the file has no solution, the instance may still have one."
    assert outcome.code == 0 and warning in outcome.out and warning in (project.folder / "m.fzn").read_text()


def test_a_script_is_converted_where_the_command_was_started(project):
    project.write(
        "elsewhere/coins.py",
        """
        import os, cpmpy
        os.chdir(os.path.dirname(__file__))
        coins = cpmpy.intvar(0, 24, shape=3)
        model = cpmpy.Model(cpmpy.sum(coins * [1, 7, 10]) == 24, minimize=cpmpy.sum(coins))
        """,
    )
    assert project.command("convert", "elsewhere/coins.py", "-o", "coins.xml").code == 0
    problem = cpbenchy.read(project.folder / "coins.xml")
    assert optimum_of(problem) == 3 and problem.own_names[:3] == ["coins[0]", "coins[1]", "coins[2]"]  # 7 + 7 + 10


@thorough
def test_a_script_that_catches_the_stop_leaves_no_file(project):
    project.write(
        "catches.py",
        """
        import signal, cpmpy
        model = cpmpy.Model((x := cpmpy.intvar(0, 9)) > 2)
        try:
            signal.raise_signal(signal.SIGTERM)
            model += x < 2
        except:
            pass
        """,
    )
    before = names_in(project)
    assert project.command("convert", "catches.py", "-o", "out.fzn") == ("", "", 128 + signal.SIGTERM)
    assert names_in(project) == before


@thorough
def test_a_loader_can_read_the_instance(project):
    project.write("n.txt", "7")
    project.write(
        "half.py",
        """
        import cpbenchy, cpmpy

        class Half(cpbenchy.Loader):
            def load(self, instance):
                x = cpmpy.intvar(0, 9, name="x")
                return cpmpy.Model(2 * x <= int(self.read(instance.path)), maximize=x)
        """,
    )
    assert project.command("convert", "n.txt", "--loader", "half.py:Half", "-o", "n.fzn").code == 0
    assert optimum_of(cpbenchy.read(project.folder / "n.fzn")) == 3


def test_constants_among_the_outputs_of_flatzinc_keep_their_values(project):
    project.write(
        "given.fzn",
        """
        var 1..1: y;
        var bool: b :: output_var = true;
        array [1..3] of var int: x :: output_array([1..3]) = [7, y, -2];
        array [1..1] of var set of int: s :: output_array([1..1]) = [{2, 5}];
        solve satisfy;
        """,
    )
    assert project.command("convert", "given.fzn", "-o", "out.fzn").code == 0
    names = ["b", "x[1]", "x[2]", "x[3]", "s_1_2", "s_1_5"]
    assert solutions_on(names, cpbenchy.read(project.folder / "out.fzn")) == {(1, 7, 1, -2, 1, 1)}


def test_names_and_symbols_in_comments_stay_comments(project):
    project.write("odd.opb", '+1 "a\x1b\x0cp cnf 0 0" +1 b >= 2 ;\n')
    assert project.command("convert", "odd.opb", "-o", "odd.cnf").code == 0
    assert 'c "a\\x1b\\x0cp cnf 0 0" = ' in (project.folder / "odd.cnf").read_text()
    variables = '<var id="c" type="symbolic"> red green </var>'
    project.write("s.xml", f'<instance format="XCSP3" type="CSP"><variables>{variables}</variables></instance>')
    assert project.command("convert", "s.xml", "-o", "s.fzn").code == 0
    assert "% In c: 0 stands for red, 1 stands for green\n" in (project.folder / "s.fzn").read_text()


@pytest.mark.parametrize(
    ("args", "code", "message"),
    [
        ("small.xml -o link.xml", 2, "would overwrite the input small.xml"),
        ("small.xml -o out.jss", 2, "must end in one of .xml, .cnf, .wcnf, .opb, .fzn"),
        slow("model.py -o old.fzn", 1, "model.py:1: ZeroDivisionError"),
        ("wide.opb -o old.fzn", 1, "wide.opb: sums of more than 60 bits"),
        slow("none.xml -o old.fzn", 2, "none.xml: no such file"),
        slow("small.xml -o folder.cnf", 2, "found a folder"),
        slow("small.xml -o none/out.cnf", 1, "cannot write none/out.cnf: No such file or directory"),
        slow("broken.cnf -o old.fzn", 1, "broken.cnf:2: expected an integer"),
    ],
)
def test_an_error_changes_no_file(args, code, message, project):
    (project.folder / "link.xml").symlink_to("small.xml")
    (project.folder / "folder.cnf").mkdir()
    project.write("model.py", "1 / 0")
    project.write("wide.opb", f"+{2**70} x1 +1 x2 >= 2 ;\n")
    project.write("broken.cnf", "p cnf 1 1\none 0\n")
    old, before = project.write("old.fzn", "as it was"), names_in(project)
    outcome = project.command("convert", *args.split())
    assert outcome.code == code and message in outcome.err and "Traceback" not in outcome.err
    assert names_in(project) == before and old.read_text() == "as it was"


def test_a_disk_that_takes_no_more_leaves_no_file(project):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    project.env["PYTHONDONTWRITEBYTECODE"], before = "1", names_in(project)
    outcome = outcome_of(project.start("convert", "hard.xml", "-o", "out.xml", preexec_fn=limit))
    assert (outcome.code, outcome.err) == (1, "cpbenchy: error: cannot write out.xml: File too large\n")
    assert names_in(project) == before


@pytest.mark.parametrize("stop", [signal.SIGTERM, slow(signal.SIGINT), slow(signal.SIGHUP)])
def test_a_signal_leaves_no_file(stop, project):
    project.write("large.xml", golomb(80))  # its millions of inequalities take long to compress
    before = names_in(project)
    process = project.start(
        "convert", "large.xml", "-o", "out.fzn.bz2", preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL)
    )
    wait_for(lambda: names_in(project) != before)
    process.send_signal(stop)
    assert outcome_of(process) == ("", "", 128 + stop)
    assert names_in(project) == before


def test_an_installed_format_can_have_a_writer(project):
    project.write("extra/count-1.dist-info/METADATA", "Name: count\nVersion: 1\n")
    project.write("extra/count-1.dist-info/entry_points.txt", "[cpbenchy.formats]\ncount = count:ROW\n")
    project.write(
        "extra/count.py",
        """
        from cpbenchy.formats import Format, Written

        ROW = Format("count:load", "count:Checker", "count:Output", (".count",), write="count:write")

        def write(problem, file):
            file.write(" ".join(problem.own_names).encode())
            return Written(["Only the names are written."])
        """,
    )
    project.env["PYTHONPATH"] = str(project.folder / "extra")
    outcome = project.command("convert", "small.xml", "-o", "out.count")
    assert outcome.out == "Wrote out.count\nOnly the names are written.\n"
    assert (project.folder / "out.count").read_text() == "x y"

"""Where plugins come from, and which are refused."""

import re

import pytest

SAY = """
    class Say(Observer):
        def __init__(self, word="default", times=1):
            self.text = " ".join([word] * times)

        def on_load(self, ctx):
            print("c say", self.text)
"""


def said(outcome):
    assert outcome.status == "OPTIMUM FOUND"
    return [line[4:] for line in outcome.lines("c") if line.startswith("say ")]


def listed(outcome):
    return re.findall(r"^(\S+) \((?!turned off)", outcome.out, re.M)


@pytest.mark.parametrize(
    ("references", "expected"),
    [
        (["say.py"], ["default"]),
        (["say"], ["default"]),
        (["say:Say"], ["default"]),
        (["sub folder/say.py:Say"], ["default"]),
        (["say.py:Say('a:b', times=2)"], ["a:b a:b"]),
        (["say.py", "./say.py", "say:Say"], ["default"]),
        (["say.py:Say('a')", "say.py:Say('b')"], ["b", "a"]),
        (["say.py", "no:say.py"], []),
        (["no:Say", "say.py"], []),
    ],
)
def test_the_forms_of_a_reference(project, references, expected):
    project.plugin(SAY, "say.py")
    project.plugin(SAY, "sub folder/say.py")
    assert said(project.solve("small.xml", *(word for one in references for word in ("-p", one)))) == expected


def test_a_file_hides_no_module_and_is_not_compiled_to_disk(project):
    assert said(project.solve("small.xml", *project.plugin(SAY, "numpy.py"))) == ["default"]
    assert not list(project.folder.rglob("*.pyc"))


def test_an_observer_sees_only_its_formats(project):
    plugin = SAY + "        formats = ('cnf',)\n"
    assert said(project.solve("small.xml", *project.plugin(plugin))) == []


def test_the_sources_come_in_order_and_each_can_be_turned_off(project):
    hook = "@hookimpl\ndef cpbenchy_worker_start(ctx): pass"
    for name in ("site/packaged.py", "cpbenchy_conf.py", "from_toml.py", "from_args.py"):
        project.plugin(hook, name)
    project.write("site/packaged-1.dist-info/METADATA", "Name: packaged\nVersion: 1\n")
    project.write("site/packaged-1.dist-info/entry_points.txt", "[cpbenchy]\nmine = packaged\n")
    project.write("cpbenchy.toml", 'plugins = ["from_toml.py"]')
    project.env["PYTHONPATH"] = str(project.folder / "site")

    outcome = project.command("plugins", "-p", "from_args.py")
    built_in = ["formats", "engines", "solvers", "output", "collect", "executors", "check", "terminal"]
    assert listed(outcome) == [*built_in, "mine", "cpbenchy_conf.py", "from_toml.py", "from_args.py"]
    assert outcome.out.endswith("from_args.py (asked for)\n    cpbenchy_worker_start\n")
    off = [word for name in ("mine", "cpbenchy_conf.py", "from_toml.py", "terminal") for word in ("-p", f"no:{name}")]
    assert listed(project.command("plugins", *off)) == built_in[:-1]
    project.env["CPBENCHY_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    assert "mine" not in listed(project.command("plugins"))


@pytest.mark.parametrize(
    ("text", "reference", "message"),
    [
        ("@hookimpl\ndef cpbenchy_worker_finnish(ctx): pass", "bad.py", "did you mean cpbenchy_worker_finish?"),
        ("def cpbenchy_worker_finish(ctx): pass", "bad.py", "lacks the decorator"),
        ("@hookimpl\ndef cpbenchy_worker_finish(context): pass", "bad.py", "context"),
        ("class A(Observer):\n  def on_finnish(self, ctx): pass", "bad.py", "did you mean on_finish?"),
        ("class A(Observer):\n  def solver_arg(self, ctx): pass", "bad.py", "did you mean solver_args?"),
        ("class A(Observer):\n  format = ('cnf',)", "bad.py", "did you mean formats?"),
        ("class Mine(Observer): pass", "bad.py:Mien", "did you mean Mine?"),
        ("class Mine(cpbenchy.Loader): pass", "bad.py:Mine", "select it with --loader"),
        (SAY, "bad.py:Say(word=len)", "expected literal arguments"),
        (SAY, "bad.py:Say(wort='a')", "unexpected keyword argument 'wort'"),
        ("import not_there", "bad.py", "No module named 'not_there'"),
        ("1 +", "bad.py", "SyntaxError"),
        ("@hookimpl\ndef cpbenchy_configure(config): 1 / 0", "bad.py", "bad.py:5"),
        ("", "bda.py", "did you mean bad.py?"),
        ("", "SaveSolutions", "did you mean SaveSolution?"),
    ],
)
def test_a_bad_plugin_stops_the_command_before_any_work(project, text, reference, message):
    project.plugin(text, "bad.py")
    outcome = project.solve("small.xml", "-p", reference)
    assert (outcome.out, outcome.code) == ("", 2)
    assert message in outcome.err
    assert "Traceback" not in outcome.err

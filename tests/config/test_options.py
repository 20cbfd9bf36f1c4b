import json

import pytest

import cpbenchy

OPTIONS = """
    import json
    @hookimpl
    def cpbenchy_addoption(parser):
        group = parser.getgroup("mine")
        group.addoption("--how-many", type=int, default=5, help="a number of mine")
        group.addoption("--loud", action="store_true")
        group.addoption("--sizes", type=int, nargs="+")

    @hookimpl
    def cpbenchy_configure(config):
        assert config.getoption("how_many") == config.getoption("--how-many")

    @hookimpl
    def cpbenchy_worker_start(ctx):
        print("c", json.dumps(ctx.options | {"spec": ctx.spec.params}))
"""


def options(project, *args):
    outcome = project.solve(*args, *project.plugin(OPTIONS))
    assert outcome.status == "OPTIMUM FOUND"
    return json.loads(outcome.lines("c")[0]).items()


def test_the_command_line_beats_the_file_which_beats_the_defaults(project):
    assert options(project, "small.xml") >= {"how_many": 5, "loud": False, "time_limit": None, "cores": 1}.items()
    settings = (
        "how-many = 6\nloud = true\ntime_limit = 50\nsizes = [1, 2]\n[params]\nrandom_seed = 1\nortools.name = '7'"
    )
    (project.folder / "cpbenchy.toml").write_bytes(b"\xef\xbb\xbf" + settings.replace("\n", "\r\n").encode())
    assert options(project, "small.xml") >= {"how_many": 6, "loud": True, "time_limit": 50, "sizes": [1, 2]}.items()
    given = options(project, "--how-many", 5, "small.xml", "-t", 40, "-P", "random_seed=2")
    assert given >= {"how_many": 5, "time_limit": 40, "spec": {"random_seed": 2, "ortools.name": "7"}}.items()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("time-limt = 3", "did you mean time-limit?"),
        ("time-limit = 'soon'", "soon"),
        ("cores = [1, 2]", "expected one value for cores"),
        ("\ncores 2", "line 2"),
    ],
)
def test_a_bad_settings_file_is_named(project, settings, message):
    project.write("cpbenchy.toml", settings)
    outcome = project.solve("small.xml")
    assert (outcome.out, outcome.code) == ("", 2)
    assert "cpbenchy.toml: " in outcome.err
    assert message in outcome.err


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("solv", "did you mean solve?"),
        ("solve", "expected one instance file"),
        ("solve missing.xml", "missing.xml: no such file"),
        ("solve small.xml hard.xml", "has no data file"),
        ("solve small.xml --time-limt 3", "did you mean --time-limit?"),
        ("solve small.xml -t 0", "expected a positive number"),
        ("solve small.xml -t nan", "expected a positive number"),
        ("solve small.xml -P seed", "expected KEY=VALUE"),
        ("solve small.xml --format xcsp", "did you mean xcsp3?"),
    ],
)
def test_a_bad_command_gets_a_message(project, args, message):
    outcome = project.command(*args.split())
    assert outcome.code == 2
    assert message in outcome.err
    assert "Traceback" not in outcome.err


def test_a_plugin_that_is_registered_late_gets_its_options(project):
    plugin = """
        class Late:
            @hookimpl
            def cpbenchy_addoption(self, parser): parser.addoption("--size", type=int)
            @hookimpl
            def cpbenchy_worker_start(self, ctx): print("c", ctx.options["size"])

        @hookimpl
        def cpbenchy_configure(config): config.pluginmanager.register(Late())
    """
    assert project.solve("small.xml", "--size", 2, *project.plugin(plugin)).lines("c")[0] == "2"


def test_help_lists_the_options_of_plugins(project):
    outcome = project.solve("--help", *project.plugin(OPTIONS))
    assert (outcome.code, outcome.lines("s")) == (0, [])
    assert "a number of mine" in outcome.out
    assert "solve" in project.command("--help").out
    assert project.command("--version").out == f"cpbenchy {cpbenchy.__version__}\n"

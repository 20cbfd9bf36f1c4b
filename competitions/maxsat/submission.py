"""`bin/` with a script for each track, `code/` and `doc/`."""

from cpbenchy.engines import auto
from cpbenchy.rules import Track
from cpbenchy.submission.layout import Layout, script

_TRACKS = ("EXACT-UW", "EXACT-W", "ANYTIME-UW", "ANYTIME-W")
_INSTRUCTIONS = """Turn `doc/description.md` into a PDF of one or two pages in IEEE style, put that in `doc/`, and
mail the archive to the organisers. They ask for a static binary, so tell them that `./build.sh` must run once."""


def layout(track: Track) -> Layout:
    files, calls = {"bin/cpbenchy": script("cpbenchy FILE [options]", '"$@"', up="..")}, dict[str, str | None]()
    for name in [track.call] if track.call else _TRACKS:
        is_anytime = name.startswith("ANYTIME")
        usage, arguments = ("FILE SECONDS", '${2:+"-t$2"} -- "$1"') if is_anytime else ("FILE", '-- "$1"')
        files[f"bin/run_{name}"] = script(f"run_{name} {usage}", arguments, up="..")
        call = f"{{top}}/bin/run_{name} {{instance}}" + " {time_limit}" * is_anytime
        calls[call] = None if track.call else f"maxsat-2026-{name.lower()}"
    return Layout(files, _INSTRUCTIONS, calls, auto.candidates("maxsat"), description="doc/description.md")

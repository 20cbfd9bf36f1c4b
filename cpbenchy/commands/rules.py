"""`cpbenchy rules`: the competitions' tracks."""

from cpbenchy.config.options import ArgumentParser
from cpbenchy.rules import Rules, built_in_rules, find_rules
from cpbenchy.support.tables import print_rows

_LIMITS = {"time-limit": "wall s", "cpu-time-limit": "CPU s", "memory-limit": "MiB", "cores": "cores"}
_NOT_VALUES = ("title", "second_hand", "unconfirmed")


def main(args: list[str]) -> int:
    parser = ArgumentParser("cpbenchy rules", description="List the competitions' tracks, or show one.")
    parser.add_argument("name", nargs="?", metavar="NAME", help="a track, or the path of a file of rules")
    if name := parser.parse_args(args).name:
        _show(find_rules(name))
        return 0
    rows = [
        [rules.name, *map(rules.options.get, _LIMITS), rules.track.scoring, ", ".join(rules.track.unconfirmed)]
        for rules in map(find_rules, built_in_rules())
    ]
    print_rows(["rules", *_LIMITS.values(), "scoring", "unconfirmed"], rows, "table")
    print(
        "\n`cpbenchy rules NAME` also says what is known only second-hand. Compare with the current call for solvers."
    )
    return 0


def _show(rules: Rules) -> None:
    track = rules.track
    values = rules.options | {k.replace("_", "-"): v for k, v in track._asdict().items() if k not in _NOT_VALUES}
    sources = dict.fromkeys(track.second_hand, "second-hand") | dict.fromkeys(track.unconfirmed, "unconfirmed")
    print(f"{track.title or rules.name}\n{rules.path}\n")
    rows = [[name, str(value), sources.get(name)] for name, value in values.items() if value not in (None, ())]
    print_rows(["setting", "value", "certainty"], rows, "table")

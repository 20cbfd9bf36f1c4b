"""`cpbenchy report`: one HTML page that works offline, or a figure."""

from pathlib import Path

from cpbenchy.commands import stored
from cpbenchy.errors import writing_to
from cpbenchy.reports import figure
from cpbenchy.reports.page import page_of
from cpbenchy.scoring.ranking import rank, track_of


def main(args: list[str]) -> int:
    parser = stored.parser_for("report", "Write one HTML page with the ranking, the runs and plots.")
    stored.add_scoring(parser)
    about = "a .pdf, .svg or .png gets the cactus plot alone (default: report.html in the first folder)"
    parser.add_argument("-o", "--out", type=Path, metavar="FILE", help=about)
    options = parser.parse_intermixed_args(args)
    results, everything = stored.load(options)
    folders = [store.folder for store in stored.stores(options.folders)]
    ranking = rank(results, track_of(results, options.rules, options.scoring), everything)
    with writing_to(path := options.out or folders[0] / "report.html"):
        if path.suffix.lower() in figure.SUFFIXES:
            figure.write_cactus(results, ranking, path)
        else:
            path.write_text(page_of(results, ranking, folders), encoding="utf-8")
    print(f"Wrote {path}")
    return 0

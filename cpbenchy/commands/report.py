"""`cpbenchy report`: one HTML page that works offline."""

from pathlib import Path

from cpbenchy.commands import stored
from cpbenchy.errors import writing_to
from cpbenchy.reports.page import page_of
from cpbenchy.scoring.ranking import rank, track_of


def main(args: list[str]) -> int:
    parser = stored.parser_for("report", "Write one HTML page with the ranking, the runs and plots.")
    stored.add_scoring(parser)
    parser.add_argument("-o", "--out", type=Path, metavar="FILE", help="(default: report.html in the first folder)")
    options = parser.parse_intermixed_args(args)
    results, everything = stored.load(options)
    folders = [store.folder for store in stored.stores(options.folders)]
    page = page_of(results, rank(results, track_of(results, options.rules, options.scoring), everything), folders)
    with writing_to(path := options.out or folders[0] / "report.html"):
        path.write_text(page, encoding="utf-8")
    print(f"Wrote {path}")
    return 0

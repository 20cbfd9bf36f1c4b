"""`cpbenchy report`: one HTML page that works offline, or a figure."""

from pathlib import Path

from cpbenchy.commands import stored
from cpbenchy.experiment.reports import figure
from cpbenchy.experiment.reports.page import page_of
from cpbenchy.support.errors import UsageError, writing_to

_PAGE_SUFFIXES = (".html", ".htm", "")  # the last is for such as /dev/stdout


def main(args: list[str]) -> int:
    parser = stored.parser_for("report", "Write one HTML page with the ranking, the runs and plots.")
    stored.add_scoring(parser)
    about = "a .pdf, .svg or .png gets the cactus plot alone (default: report.html in the first folder)"
    parser.add_argument("-o", "--out", type=Path, metavar="FILE", help=about)
    options = parser.parse_intermixed_args(args)
    if options.out and options.out.suffix.lower() not in (*_PAGE_SUFFIXES, *figure.SUFFIXES):
        raise UsageError(
            f"{options.out}: expected a name that ends in .html for the page, or in .pdf, .svg or .png for the plot. "
            "For a table, use `cpbenchy score --csv` or `cpbenchy show --csv`"
        )
    results, labels = stored.load(options)
    folder = stored.stores(options.folders)[0].folder
    ranking = stored.ranking_of(options, results, labels)
    with writing_to(path := options.out or folder / "report.html"):
        if path.suffix.lower() in figure.SUFFIXES:
            figure.write_cactus(results, ranking, path)
        else:
            path.write_text(page_of(results, ranking, folder), encoding="utf-8")
    print(f"Wrote {path}")
    return 0

"""`cpbenchy score`: the ranking of stored results."""

import sys

from cpbenchy.commands import stored
from cpbenchy.scoring.ranking import Row
from cpbenchy.support.tables import print_rows, printable


def main(args: list[str]) -> int:
    parser = stored.parser_for("score", "Rank stored results as a competition does.")
    stored.add_scoring(parser)
    stored.add_styles(parser)
    options = parser.parse_intermixed_args(args)
    results, labels = stored.load(options)
    ranking = stored.ranking_of(options, results, labels)
    if not options.style:
        print(printable(ranking.title))
    print_rows(Row._fields, ranking.rows, options.style)
    for note in ranking.notes:
        print(printable(note), file=sys.stderr if options.style else sys.stdout)
    return 0

"""The instances closed and the mean primal gap of each solver in stored experiments.

    gaps.py FOLDER... [--known CSV...]

An instance's gap is 0 when it is closed, 1 without a right answer, and otherwise |cost - best| / max(|cost|, |best|),
at most 1. The best is that of these results, or of the columns `path` and `objective` in files of known answers.
"""

import argparse
import csv
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import cpbenchy
from cpbenchy.scoring.entrants import Labels
from cpbenchy.scoring.refutation import faults_among


def gap(result: cpbenchy.RunResult, costs: list[int]) -> float:
    if result.solved or not result.checked or result.objective is None:
        return float(not result.solved)
    best = (max if result.sense == "max" else min)(costs)
    return min(abs(result.objective - best) / (max(abs(result.objective), abs(best)) or 1), 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+")
    parser.add_argument("--known", nargs="+", type=Path, default=[], metavar="CSV")
    args = parser.parse_args()
    results = [result for folder in args.folders for result in cpbenchy.load(folder)]
    costs, faults, gaps = defaultdict(list), faults_among(results), defaultdict(list)
    for path in args.known:
        for row in filter(lambda row: row["objective"], csv.DictReader(path.read_text().splitlines())):
            costs[str(path.parent.absolute() / (row.get("data") or row["path"]))].append(int(row["objective"]))
    for result in filter(lambda result: result.checked and result.objective is not None, results):
        costs[result.data or result.path].append(result.objective)
    for name, result in zip(map(Labels(results).solver, results), results, strict=True):
        is_right = result.run_id not in faults
        own = gap(result, costs[result.data or result.path]) if is_right else 1
        gaps[result.format, name].append(
            (is_right and result.solved, not (is_right and (result.solved or result.checked)), own)
        )
    for (format, name), rows in sorted(gaps.items()):
        closed, unanswered, each = zip(*rows, strict=True)
        counts = f"{sum(closed):4}/{len(rows):<4}closed{sum(unanswered):4} unanswered"
        print(f"{format:9}{name:24}{counts}  gap {fmean(each):.3f}")


if __name__ == "__main__":
    main()

"""Flexible job shops, with machines from 0 or from 1."""

import re

from cpbenchy.formats.scheduling.rows import Numbers, Row, check_count, rows_of
from cpbenchy.scheduling.project import Operation, Project, flexible_shop_of
from cpbenchy.support.errors import FormatError


def parse(text: str) -> Project:
    first, *rows = rows_of(text) or [Row(1, "")]
    # A third number, which may be a decimal, gives the mean number of options.
    sizes = re.sub(r"^(\S+\s+\S+)\s+[0-9]+([.,][0-9]*)?$", r"\1", first.text)
    header = Numbers([first._replace(text=sizes)], "the end of the header")
    job_count, machine_count = header.take("the number of jobs", 1), header.take("the number of machines", 1)
    header.finish()
    check_count(rows, job_count, "jobs", header.line)
    jobs = [_job(row, machine_count) for row in rows]
    used = [{machine for operation in job for machine, _ in operation} for job in jobs]
    if any(0 in machines for machines in used):
        for row, machines in zip(rows, used, strict=True):
            if machine_count in machines:
                raise FormatError(
                    f"expected a machine from 0 to {machine_count - 1}, found {machine_count}", line=row.line
                )
    return flexible_shop_of(jobs)


def _job(row: Row, machine_count: int) -> list[Operation]:
    numbers, job = Numbers([row], "the end of the job's row"), []
    for _ in range(numbers.take("the number of operations", 1)):
        count = numbers.take("the number of options", 1)
        job.append([(numbers.take("a machine", 0, machine_count), numbers.take("a duration")) for _ in range(count)])
        if len(dict(job[-1])) < count:
            raise FormatError("expected each machine once among an operation's options, found one twice", line=row.line)
    numbers.finish()
    return list(job)

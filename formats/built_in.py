"""A row for each format that comes with cpbenchy."""

from cpbenchy.registry.formats import Format

_HERE, _OUTPUTS = "cpbenchy.formats", "cpbenchy.observers"
_AFTER_C_LINES, _AFTER_STAR_LINES = rb"(?i)(?>\s*c[^\r\n]*+)*+\s*+", rb"(?i)(?>\s*\*[^\r\n]*+)*+\s*+"


def _row(package: str, load: str, checker: str, output: str, *suffixes: str) -> Format:
    code = f"{_HERE}.{package}.{load}", f"{_HERE}.{package}.checker:{checker}", f"{_OUTPUTS}:{output}"
    sense = f"of_{package}" if package in ("xcsp3", "opb", "minizinc") else "always_minimised"
    return Format(*code, suffixes, sense=f"{_HERE}.senses:{sense}")


def _schedule(name: str, *suffixes: str) -> Format:
    row = _row("scheduling", f"loading:load_{name}", "ScheduleChecker", "ScheduleOutput", *suffixes)
    return row._replace(parse=f"{_HERE}.scheduling.loading:is_certainly")


FORMATS = {
    "xcsp3": _row("xcsp3", "translation:load_xcsp3", "XCSP3Checker", "XCSP3Output", ".xml", ".xcsp3")._replace(
        rules="xcsp3-2025", write=f"{_HERE}.xcsp3.writer:write_xcsp3", signature=rb"\s*<(?:[?i]|!--|!DOCTYPE inst)"
    ),
    "cnf": _row("dimacs", "translation:load_cnf", "SATChecker", "SATOutput", ".cnf", ".dimacs")._replace(
        rules="sat-2026",
        sense=None,
        write=f"{_HERE}.dimacs.writer:write_cnf",
        check_proof=f"{_HERE}.dimacs.proofs:check_proof",
        signature=_AFTER_C_LINES + rb"p[ \t]+cnf\s",
    ),
    "wcnf": _row("dimacs", "translation:load_wcnf", "MaxSATChecker", "MaxSATOutput", ".wcnf")._replace(
        rules="maxsat-2026",
        write=f"{_HERE}.dimacs.writer:write_wcnf",
        also_reads="cnf",
        signature=_AFTER_C_LINES + rb"(?:p[ \t]+wcnf\s|[-\d\s]*+h[-\d \t]*\b0\s)",
    ),
    "wbo": _row("opb", "translation:load_opb", "PBChecker", "PBOutput", ".wbo")._replace(
        rules="pb26", signature=_AFTER_STAR_LINES + rb"soft[ \t]*:"
    ),
    "opb": _row("opb", "translation:load_opb", "PBChecker", "PBOutput", ".opb", ".pbo", ".pbs")._replace(
        rules="pb26",
        write=f"{_HERE}.opb.writer:write_opb",
        signature=_AFTER_STAR_LINES
        + rb"(?:(?:min|max)[ \t]*:\s*[-+\d;]|[-+]?\s*\d+[\s*]*~?x\d|[-+]\d+ [^\n=]*=[^\n]*;)",
    ),
    "minizinc": _row("minizinc", "compiler:load_minizinc", "MiniZincChecker", "MiniZincOutput", ".mzn")._replace(
        rules="minizinc-2026",
        takes_data=True,
        data_suffixes=(".dzn",),
        data_alone=f"{_HERE}:why_no_instance",
        program="minizinc",
        name_constants=f"{_HERE}.minizinc.constants:name_constants",
        includes=f"{_HERE}.minizinc.pairing:included_files",
    ),
    "flatzinc": _row("minizinc", "translation:load_flatzinc", "FlatZincChecker", "MiniZincOutput", ".fzn")._replace(
        rules="minizinc-2026",
        write=f"{_HERE}.minizinc.writer:write_flatzinc",
        name_constants=f"{_HERE}.minizinc.constants:name_constants",
        signature=rb'\s*\{\s*"(?:variables|arrays|constraints|version)"',
    ),
    "jsplib": _schedule("jsplib", ".jss", ".jsp"),
    "fjsp": _schedule("fjsp", ".fjs", ".fjsp"),
    "rcpsp": _schedule("rcpsp", ".sm", ".mm", ".rcp", ".sch")._replace(
        signature=rb"(?is)(?:.{0,2000}?\n)?(?:jobs +\(incl\. supersource|PRECEDENCE RELATIONS:\s*jobnr)"
    ),
    "cpmpy": _row("cpmpy", "loading:load_cpmpy", "ModelChecker", "PlainOutput", ".py", ".pickle", ".pkl")._replace(
        runs_code=True, takes_data=True, sense=None, includes=f"{_HERE}.cpmpy.inputs:included_files"
    ),
}

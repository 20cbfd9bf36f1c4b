"""One folder for each competition: its tracks' rules, its scoring, and the layout of a submission."""

SCORINGS = {
    "xcsp3-points": f"{__name__}.xcsp3.scoring:POINTS",
    "par2": f"{__name__}.sat.scoring:PAR2",
    "solved": f"{__name__}.maxsat.scoring:SOLVED",
    "anytime": f"{__name__}.maxsat.scoring:ANYTIME",
    "borda": f"{__name__}.minizinc.scoring:BORDA",
    "borda-incomplete": f"{__name__}.minizinc.scoring:BORDA_INCOMPLETE",
}
LAYOUTS = {name: f"{__name__}.{name}.submission:layout" for name in ("xcsp3", "pb", "maxsat", "sat", "minizinc")}
# The rules that apply where none are named.
MAIN_TRACKS = {
    "xcsp3": "xcsp3-2025",
    "opb": "pb26",
    "wbo": "pb26",
    "wcnf": "maxsat-2026",
    "cnf": "sat-2026",
    "minizinc": "minizinc-2026",
    "flatzinc": "minizinc-2026",
}

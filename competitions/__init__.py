"""One folder for each competition: its tracks' rules, its scoring, and the layout of a submission."""

SCORINGS = {
    "xcsp3-points": f"{__name__}.xcsp3.scoring:POINTS",
    "par2": f"{__name__}.sat.scoring:PAR2",
    "solved": f"{__name__}.maxsat.scoring:SOLVED",
    "anytime": f"{__name__}.maxsat.scoring:ANYTIME",
    "borda": f"{__name__}.minizinc.scoring:BORDA",
    "borda-incomplete": f"{__name__}.minizinc.scoring:BORDA_INCOMPLETE",
}
COMPETITIONS = {name: f"{__name__}.{name}" for name in ("xcsp3", "pb", "maxsat", "sat", "minizinc")}

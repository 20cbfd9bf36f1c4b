"""The observers that come with cpbenchy. `-p` takes each by its bare name."""

from cpbenchy.observers.boolean import MaxSATOutput, PBOutput, SATOutput
from cpbenchy.observers.checking import CheckSolutions
from cpbenchy.observers.competition import CompetitionOutput, PlainOutput
from cpbenchy.observers.minizinc import MiniZincOutput
from cpbenchy.observers.recording import ModelSize, SaveSolution
from cpbenchy.observers.scheduling import GanttChart, ScheduleOutput
from cpbenchy.observers.xcsp3 import XCSP3Output

__all__ = [
    "CheckSolutions",
    "CompetitionOutput",
    "GanttChart",
    "MaxSATOutput",
    "MiniZincOutput",
    "ModelSize",
    "PBOutput",
    "PlainOutput",
    "SATOutput",
    "SaveSolution",
    "ScheduleOutput",
    "XCSP3Output",
]
OBSERVERS = {name: f"{__name__}:{name}" for name in __all__}

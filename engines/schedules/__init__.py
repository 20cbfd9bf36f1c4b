"""Heuristics for shops and projects, which search on their structure and not on their constraints."""

from cpbenchy.engines.built_in import Compiled


class Tabu(Compiled):
    function = "schedules.relinking:search"
    structure, bits = "shop", 61


class Genetic(Compiled):
    function = "schedules.genetic:search"
    structure, bits = "project", 61


class Unscheduling(Compiled):
    function = "schedules.unscheduling:search"
    structure, bits = "project with time lags", 61

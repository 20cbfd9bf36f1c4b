"""A neighbourhood search: keep most of the best solution, and solve the rest again."""

import random

import cpbenchy


class Shake(cpbenchy.Engine):
    defaults = {"keep": 0.8}

    def search(self, task):
        while task.time_left():
            values = task.best.values if task.best else {}
            fixed = {name: value for name, value in values.items() if random.random() < task.params["keep"]}
            task.solve(fixed, time_limit=0.2 if fixed else 5)

"""A local search in plain Python. It knows nothing of the constraints: `task.report` judges each assignment."""

import random

import cpbenchy


class Climb(cpbenchy.Engine):
    def search(self, task):
        names, sign = task.decisions, -1 if task.maximize else 1
        current = None
        while task.time_left():
            if current is None or random.random() < 0.01:
                current = task.best
            if current is None or random.random() < 0.05:
                changed = names
            else:
                changed = random.sample(names, min(len(names), random.randint(1, 3)))
            values = {name: current.values[name] for name in names} if current else {}
            values.update((name, random.choice(task.variables[name])) for name in changed)
            found = task.report(values)
            if found and found.objective is None:
                return
            if found and (current is None or sign * found.objective <= sign * current.objective):
                current = found

"""A first schedule without search: choose the modes, then never let a task wait that could run."""

from heapq import heappop, heappush
from typing import Any

import numpy as np

from cpbenchy.scheduling.project import Project
from cpbenchy.support.arrays import Ints, distinct

_PRICING_ROUNDS = 50


def first_schedule(project: Project) -> tuple[Ints, Ints] | None:
    """Each task's start and mode. With time lags or tight budgets, even finding one is hard, and left to search."""
    if len(project.lags) or len(project.order) < len(project.mode_counts) or (modes := _modes(project)) is None:
        return None
    return _dispatch(project, modes), modes


def _modes(project: Project) -> Ints | None:
    mode, resource, amount = project.demands.T
    is_budget = ~project.is_renewable[resource]
    too_much = mode[(amount > project.capacities[resource]) & (is_budget | (project.durations[mode] > 0))]
    barred = np.zeros(len(project.durations))
    barred[too_much] = np.inf
    if is_budget.any():
        modes = _within_budgets(project, barred, project.demands[is_budget])
    else:
        modes = _balanced(project, barred) if project.mode_counts.max() > 1 else project.first_modes
    return None if modes is None or barred[modes].any() else modes


def _within_budgets(project: Project, barred: Any, demands: Ints) -> Ints | None:
    """Each task takes its cheapest mode, and the price of a budget rises for as long as it is overspent."""
    mode, resource, amount = demands.T
    capacities = np.maximum(project.capacities, 1)
    prices = 0.01 * project.durations.sum() / capacities + 1e-9
    for _ in range(_PRICING_ROUNDS):
        costs = project.durations + barred + np.bincount(mode, amount * prices[resource], len(barred))
        ranks = np.argsort(np.argsort(costs, kind="stable"))
        modes = np.argsort(ranks)[np.minimum.reduceat(ranks, project.first_modes)]
        spent = np.bincount(resource, amount * np.isin(mode, modes), len(capacities))
        if (spent <= project.capacities).all():
            return modes
        prices[spent > project.capacities] *= 1.3
    return None


def _balanced(project: Project, barred: Any) -> Ints:
    """Each task takes the mode that ends soonest, if each resource did nothing but its tasks so far."""
    needs, capacities = _needs(project, np.arange(len(project.durations))), project.capacities.tolist()
    durations, loads, modes = (project.durations + barred).tolist(), [0.0] * len(capacities), []
    for first, count in zip(project.first_modes.tolist(), project.mode_counts.tolist(), strict=True):
        ends = [2 * durations[m] + max([loads[r] for r, _ in needs[m]], default=0) for m in range(first, first + count)]
        modes.append(best := first + ends.index(min(ends)))
        for resource, amount in needs[best]:
            loads[resource] += durations[best] * amount / max(capacities[resource], 1)
    return np.array(modes)


def _needs(project: Project, modes: Ints) -> list[list[tuple[int, int]]]:
    """For each of the modes, the renewable resources that it holds, with their amounts."""
    places = np.full(len(project.durations), -1)
    places[modes] = np.arange(len(modes))
    mode, resource, _ = project.demands.T
    rows = project.demands[(places[mode] >= 0) & project.is_renewable[resource] & (project.durations[mode] > 0)]
    firsts, ranks = distinct(rows[:, 1:])
    pairs = list(map(tuple, rows[firsts, 1:].tolist()))
    needs: list[list[tuple[int, int]]] = [[] for _ in range(len(modes))]
    for place, rank in zip(places[rows[:, 0]].tolist(), ranks.tolist(), strict=True):
        needs[place].append(pairs[rank])
    return needs


def _dispatch(project: Project, modes: Ints) -> Ints:
    """A task waits in the queue of a resource that it lacks. The one with the longest chain behind it goes first."""
    count, needs, successors = len(modes), _needs(project, modes), project.successors
    durations, waiting_for = project.durations[modes].tolist(), project.predecessor_counts()
    # Heaps hold `key * count + task`, since integers compare several times faster than tuples.
    urgency = [-tail * count + task for task, tail in enumerate(project.tails(project.durations[modes]))]
    free, starts = project.capacities.tolist(), [0] * count
    queues: list[list[int]] = [[] for _ in free]
    running: list[int] = []
    touched: set[int] = set()  # the resources whose queue or free capacity has grown
    now, ready = 0, [task for task in range(count) if not waiting_for[task]]
    while ready or running or touched:
        for task in ready:
            if needs[task]:
                heappush(queues[needs[task][0][0]], urgency[task])
                touched.add(needs[task][0][0])
            else:
                starts[task] = now
                heappush(running, (now + durations[task]) * count + task)
        for resource in touched:
            queue, lacking = queues[resource], []
            while queue and free[resource]:
                task = heappop(queue) % count
                if short := [other for other, amount in needs[task] if amount > free[other]]:
                    lacking.append((short[0], urgency[task]))
                    continue
                for other, amount in needs[task]:
                    free[other] -= amount
                starts[task] = now
                heappush(running, (now + durations[task]) * count + task)
            for other, entry in lacking:
                heappush(queues[other], entry)
        ready, touched, now = [], set(), running[0] // count if running else now
        while running and running[0] // count == now:
            task = heappop(running) % count
            for resource, amount in needs[task]:
                free[resource] += amount
                touched.add(resource)
            for successor in successors[task]:
                waiting_for[successor] -= 1
                if not waiting_for[successor]:
                    ready.append(successor)
    return np.array(starts)

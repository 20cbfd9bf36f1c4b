"""Tabu search for job shops, flexible or not. Each step moves one operation of a critical path.

Side 0 of an operation is its past and side 1 its future, so that each rule also serves as its mirror image.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cpbenchy.engines.compiled import NEVER, IndexTable, Indices, Table, njit, random_below
from cpbenchy.engines.schedules.heuristic import Schedule
from cpbenchy.scheduling.project import Project
from cpbenchy.support.arrays import Ints

_SHORTEST_TENURE, _TENURE_SPREAD = 4, 8
_TABU_SLOTS = 1 << 16


class Graph(NamedTuple):
    """The nodes are the operations, then one that closes the ring of each machine, then one that stands for none."""

    job: IndexTable  # for each side and node, the neighbour in the job
    machine: IndexTable  # likewise on the machine
    reach: Table  # for each side and node, the longest path on that side, with the node's own duration
    durations: Ints


class Options(NamedTuple):
    firsts: Ints  # each operation's first mode, and then the number of modes
    rings: Ints  # for each mode, the node of its machine
    durations: Ints
    chosen: Ints


class Order(NamedTuple):
    """The operations, each after those that it waits for."""

    operations: Indices
    places: Indices
    delayed: Indices  # room for those that are being moved


def improve(project: Project, order: Ints, modes: Ints, patience: int, random: Ints) -> Iterator[Schedule]:
    """Each batch of steps that gains gives a schedule, until `patience` steps in a row gain nothing."""
    count = len(order)
    # A mode without duration holds no machine, so no other is better.
    instant = (project.durations == 0).nonzero()[0]
    modes = modes.copy()
    modes[project.task_of_mode[instant]] = instant
    firsts = np.append(project.first_modes, len(project.durations))
    options = Options(firsts, count + project.demands[:, 1], project.durations.copy(), modes)
    graph = _graph_of(project, order, options)
    sequence = Order(order.astype(np.uint32), *np.zeros((2, len(graph.durations)), np.uint32))
    sequence.places[order] = np.arange(count)
    lasts = (graph.job[1, :count] >= count).nonzero()[0]
    moves, tabu = np.empty((4 * count + firsts[-1], 5), np.int64), np.zeros(_TABU_SLOTS, np.int64)
    best, makespan = np.empty((2, count), np.int64), NEVER
    step, gained, batch = 0, 0, max(300, 1_000_000 // count)
    while step - gained < patience:
        before = makespan
        makespan = walk(graph, options, sequence, lasts, moves, tabu, random, best, makespan, step, step + batch)
        step += batch
        if makespan < before:
            gained = step
            yield Schedule(makespan, best[0].copy(), best[1].copy())


def _graph_of(project: Project, order: Ints, options: Options) -> Graph:
    count, nodes = len(order), len(order) + len(project.capacities) + 1
    job, machine = np.full((2, 2, nodes), nodes - 1, np.uint32)
    before, after = project.precedences.T
    job[0, after], job[1, before] = before, after
    durations = np.append(options.durations[options.chosen], np.zeros(nodes - count, np.int64))
    rings = np.append(options.rings[options.chosen], np.arange(count, nodes))
    members = np.append(np.arange(count, nodes), order[durations[order] > 0])
    members = members[rings[members].argsort(kind="stable")]
    following = np.roll(members, -1)
    following = np.where(following < count, following, rings[members])
    machine[0, following], machine[1, members] = members, following
    return Graph(job, machine, np.zeros((2, nodes), np.int64), durations)


@njit
def _measure(graph: Graph, operations: Indices, low: int, high: int) -> None:
    """Mend the longest paths, after a change between these places of the order."""
    job, machine, reach, durations = graph
    for side in range(2):
        for place in range(high, -1, -1) if side else range(low, len(operations), 1):
            node = operations[np.uint32(place)]
            reach[side, node] = durations[node] + max(reach[side, job[side, node]], reach[side, machine[side, node]])


@njit
def _may_cycle(graph: Graph, side: int, node: int, target: int) -> bool:
    """Whether the rest of the node's job might lead to the target, if that came to lie on this side of the node."""
    job, _, reach, durations = graph
    rest = job[1 - side, node]
    return rest == target or (
        durations[target] > 0
        and reach[side, rest] <= reach[side, target] - durations[target]
        and reach[1 - side, rest] - durations[rest] >= reach[1 - side, target]
    )


@njit
def _note(moves: Table, row: int, estimate: int, node: int, side: int, target: int, mode: int) -> int:
    """A move makes the target the node's neighbour on that side. Within a machine, the mode is -1."""
    moves[row, 0], moves[row, 1], moves[row, 2], moves[row, 3], moves[row, 4] = estimate, node, side, target, mode
    return row + 1


@njit
def _list_shifts(graph: Graph, side: int, edge: int, far_edge: int, moves: Table, count: int) -> int:
    """The moves at one edge of a block: the edge goes inside, or an inner operation goes outside.

    Each estimate is the longest path through the operations that change places, and follows from the one before.
    """
    job, machine, reach, durations = graph
    other, outside = 1 - side, reach[side, machine[side, edge]]
    edge_head, edge_tail = reach[side, job[side, edge]], reach[other, job[other, edge]]
    end_without_edge, path_without_edge = outside, 0
    work, tail_of_passed, node = durations[edge], durations[edge] + edge_tail, edge
    end_of_passed, path_of_passed = edge_head + work, edge_head + tail_of_passed
    while node != far_edge:
        node = machine[other, node]
        head, tail, duration = reach[side, job[side, node]], reach[other, job[other, node]], durations[node]
        beyond = reach[other, machine[other, node]]
        end_without_edge = max(end_without_edge, head) + duration
        path_without_edge = max(path_without_edge, end_without_edge + tail)
        if not _may_cycle(graph, side, edge, node):
            path = max(end_without_edge, edge_head) + durations[edge] + max(edge_tail, beyond)
            count = _note(moves, count, max(path, path_without_edge), edge, side, node, -1)
        if machine[side, node] != edge and not _may_cycle(graph, other, node, edge):
            path = max(outside, head) + duration + max(tail, max(tail_of_passed, work + beyond))
            count = _note(moves, count, max(path, max(path_of_passed, end_of_passed + beyond)), node, other, edge, -1)
        work, end_of_passed = work + duration, max(end_of_passed, head) + duration
        tail_of_passed, path_of_passed = max(tail_of_passed, work + tail), max(path_of_passed, end_of_passed + tail)
    return count


@njit
def _list_transfers(graph: Graph, options: Options, node: int, moves: Table, count: int) -> int:
    """For each other machine of the operation, the move to the best place there."""
    job, machine, reach, durations = graph
    head, tail = reach[0, job[0, node]], reach[1, job[1, node]]
    left_behind = reach[0, machine[0, node]] + reach[1, machine[1, node]]
    for mode in range(options.firsts[node], options.firsts[node + 1]):
        if options.rings[mode] == options.rings[options.chosen[node]] or not durations[node]:
            continue
        shortest, target, before = NEVER, -1, options.rings[mode]
        while True:
            after = machine[1, before]
            path = max(head, reach[0, before]) + options.durations[mode] + max(tail, reach[1, after])
            if path < shortest and not (_may_cycle(graph, 0, node, before) or _may_cycle(graph, 1, node, after)):
                shortest, target = path, before
            if reach[1, after] <= tail:
                break
            before = after
        if target >= 0:
            count = _note(moves, count, max(shortest, left_behind), node, 0, target, mode)
    return count


@njit
def _slot(side: int, first: int, second: int) -> int:
    """Where the tabu list says until when `first` may not lie on that side of `second`. Pairs may share a slot.

    The slot of an operation with itself says until when it has to stay on its machine.
    """
    return (second * 40503 + first if side else first * 40503 + second) & (_TABU_SLOTS - 1)


@njit
def _choose(machine: IndexTable, moves: Table, count: int, tabu: Ints, step: int, record: int, random: Ints) -> int:
    """The best move that undoes no recent one, or that promises a record. Failing that, any."""
    chosen, lowest, ties = random_below(random, count), NEVER, 0
    for row in range(count):
        estimate, node, side, target, mode = moves[row, 0], moves[row, 1], moves[row, 2], moves[row, 3], moves[row, 4]
        if estimate > lowest:
            continue
        until, passed = tabu[_slot(0, node, node)] if mode >= 0 else 0, node
        while mode < 0 and passed != target and until <= step:
            passed = machine[1 - side, passed]
            until = tabu[_slot(side, passed, node)]
        if until <= step or estimate < record:
            ties = ties + 1 if estimate == lowest else 1
            lowest = estimate
            if not random_below(random, ties):
                chosen = row
    return chosen


@njit
def _reorder(graph: Graph, order: Order, side: int, node: int) -> int:
    """Carry the node, and all that hangs on it, past its new neighbour on that side. Return the last place changed."""
    operations, places, delayed = order
    neighbour, stride, count = graph.machine[side, node], 1 - 2 * side, len(operations)
    first = places[node]
    if neighbour >= count or places[neighbour] * stride < first * stride:
        return first
    last, free, waiting = places[neighbour], first, 0
    for place in range(first, last + stride, stride):
        one = operations[place]
        if one == node or places[graph.job[side, one]] == count or places[graph.machine[side, one]] == count:
            delayed[waiting], places[one] = one, count  # this place marks it as delayed
            waiting += 1
        else:
            operations[free], places[one] = one, free
            free += stride
    for index in range(waiting):
        operations[free], places[delayed[index]] = delayed[index], free
        free += stride
    return last


@njit
def _last_to_end(reach: Table, lasts: Ints, random: Ints) -> int:
    """One of the operations that end at the makespan."""
    makespan, node, ties = -1, 0, 0
    for last in lasts:
        if reach[0, last] >= makespan:
            ties = ties + 1 if reach[0, last] == makespan else 1
            makespan = reach[0, last]
            node = node if random_below(random, ties) else last
    return node


@njit
def _list_moves(graph: Graph, options: Options, last: int, moves: Table, random: Ints) -> int:
    """Follow a critical path back from its last operation. A block is a stretch of it on one machine."""
    job, machine, reach, durations = graph
    count, node, block_end, start = 0, last, last, reach[0, last]
    while start:
        if len(options.durations) > len(options.chosen):
            count = _list_transfers(graph, options, node, moves, count)
        start -= durations[node]
        waits_for_machine = start > 0 and reach[0, machine[0, node]] == start
        if waits_for_machine and (reach[0, job[0, node]] < start or random_below(random, 2)):
            node = machine[0, node]
            continue
        if start:  # nothing is gained at the two ends of the path
            count = _list_shifts(graph, 0, node, block_end, moves, count)
        if reach[0, block_end] < reach[0, last]:
            count = _list_shifts(graph, 1, block_end, node, moves, count)
        node = block_end = job[0, node]
    return count


@njit
def _make(graph: Graph, options: Options, order: Order, move: Ints, tabu: Ints, until: int) -> None:
    """Make the move, and forbid its undoing until that step."""
    machine, node, side, target, mode = graph.machine, move[1], move[2], move[3], move[4]
    if mode >= 0:
        tabu[_slot(0, node, node)] = until
        options.chosen[node], graph.durations[node] = mode, options.durations[mode]
    passed = node
    while mode < 0 and passed != target:
        passed = machine[1 - side, passed]
        tabu[_slot(side, node, passed)] = until
    machine[1, machine[0, node]], machine[0, machine[1, node]] = machine[1, node], machine[0, node]
    beyond = machine[1 - side, target]
    machine[side, node], machine[1 - side, node] = target, beyond
    machine[1 - side, target] = machine[side, beyond] = node
    low = high = order.places[node]
    for side in range(2):
        place = _reorder(graph, order, side, node)
        low, high = min(low, place), max(high, place)
    _measure(graph, order.operations, low, high)


@njit
def walk(
    graph: Graph,
    options: Options,
    order: Order,
    lasts: Ints,
    moves: Table,
    tabu: Ints,
    random: Ints,
    best: Table,
    record: int,
    first_step: int,
    last_step: int,
) -> int:
    """Return the shortest makespan so far, whose starts and modes are the rows of `best`."""
    _measure(graph, order.operations, 0, len(order.operations) - 1)
    for step in range(first_step, last_step):
        last = _last_to_end(graph.reach, lasts, random)
        if graph.reach[0, last] < record:
            record = graph.reach[0, last]
            for node in range(len(order.operations)):
                best[0, node], best[1, node] = graph.reach[0, node] - graph.durations[node], options.chosen[node]
        count = _list_moves(graph, options, last, moves, random)
        if not count:
            break
        row = _choose(graph.machine, moves, count, tabu, step, record, random)
        # The more moves there are, the more ways lead back.
        tenure = _SHORTEST_TENURE + random_below(random, _TENURE_SPREAD + count // 5)
        _make(graph, options, order, moves[row], tabu, step + tenure)
    return record

from collections import Counter

import cpbenchy
from binpacking.reading import parse
from cpbenchy.checking import Checker, Cost, Malformed, Violation


class PackingChecker(Checker):
    def evaluate(self, instance: cpbenchy.Instance, solution: list[str]) -> Cost:
        capacity, weights = parse(cpbenchy.Loader().read(instance.path))
        words = " ".join(solution).split()
        if len(words) != len(weights) or not all(word.isdecimal() for word in words):
            raise Malformed(f"expected the numbers of {len(weights)} bins")
        loads = Counter[int]()
        for word, weight in zip(words, weights, strict=True):
            loads[int(word)] += weight
        for place, load in loads.items():
            if load > capacity:
                raise Violation(f"bin {place} holds {load}, and its capacity is {capacity}")
        return Cost(max(loads) + 1)

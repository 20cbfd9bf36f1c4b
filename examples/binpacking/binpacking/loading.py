import cpmpy as cp

import cpbenchy
from binpacking.reading import parse


class PackingLoader(cpbenchy.Loader):
    def load(self, instance: cpbenchy.Instance) -> cp.Model:
        capacity, weights = parse(self.read(instance.path))
        # Bins are alike, so an item needs none beyond its own number.
        bins = [cp.intvar(0, item, name=f"bin[{item}]") for item in range(len(weights))]
        model = cp.Model(minimize=cp.max(bins) + 1)
        for place in range(len(weights)):
            model += cp.sum(weights[item] * (bins[item] == place) for item in range(place, len(weights))) <= capacity
        return model

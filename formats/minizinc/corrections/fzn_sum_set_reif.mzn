% MiniZinc's decomposition looks for the indices in the set, and not for the values.
predicate fzn_sum_set_reif(array [int] of int: values, array [int] of int: weights, var set of int: x, var int: total,
    var bool: b) =
  b <-> total = sum(i in index_set(values))(weights[i] * (values[i] in x));

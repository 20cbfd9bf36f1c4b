% MiniZinc's decomposition lacks a pair of brackets, so that b can be false for any values.
predicate fzn_sliding_sum_reif(int: low, int: high, int: size, array [int] of var int: x, var bool: b) =
  let { array [int] of var int: items = array1d(x) } in
  b <-> forall(i in 0..length(x) - size)(sum(j in 1..size)(items[i + j]) in low..high);

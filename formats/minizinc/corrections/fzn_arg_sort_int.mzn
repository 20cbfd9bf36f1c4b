% MiniZinc's decomposition allows any index if there is one item.
include "all_different.mzn";

predicate fzn_arg_sort_int(array [int] of var int: x, array [int] of var int: order) =
  let { array [int] of var int: p = array1d(order) } in
  all_different(p) /\ forall(place in p)(place in index_set(x))
  /\ forall(i in 2..length(p))(x[p[i - 1]] + (p[i - 1] > p[i]) <= x[p[i]]);

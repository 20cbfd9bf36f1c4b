% MiniZinc's decomposition is wrong if a cost is negative.
include "table.mzn";

predicate fzn_cost_mdd(array [int] of var int: x, int: N, array [int] of int: level, int: E, array [int] of int: from,
    array [int] of set of int: label, array [int] of int: cost, array [int] of int: to, var int: total) =
  let { array [0..length(x)] of var 0..N: node; array [1..length(x)] of var array2set(cost): paid } in
  node[0] = 1 /\ node[length(x)] = 0 /\ total = sum(paid) /\ forall(i in 1..length(x))(
    let {
      array [int] of int: steps = [
        [from[e], value, cost[e], to[e]][k] | e in 1..E where level[from[e]] = i, value in label[e], k in 1..4];
    } in
    if length(steps) = 0 then false
    else table([node[i - 1], x[i], paid[i], node[i]], array2d(1..length(steps) div 4, 1..4, steps)) endif);

% MiniZinc's decomposition can make b false for values that have a path.
predicate fzn_mdd_nondet_reif(array [int] of var int: x, int: N, array [int] of int: level, int: E,
    array [int] of int: from, array [int] of set of int: label, array [int] of int: to, var bool: b) =
  let { array [0..N] of var bool: reaches_end } in
  reaches_end[0] /\ (b <-> reaches_end[1]) /\ forall(n in 1..N)(
    reaches_end[n] <-> exists(e in 1..E where from[e] = n)(x[level[n]] in label[e] /\ reaches_end[to[e]]));

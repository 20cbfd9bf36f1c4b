% On a long horizon, MiniZinc's decomposition counts the demand of a task whose duration turns out to be 0.
include "fzn_cumulative_opt_decomp.mzn";

predicate fzn_cumulative_opt(array [int] of var opt int: s, array [int] of var int: d, array [int] of var int: r,
    var int: capacity) =
  fzn_cumulative_opt_decomp(s, d, array1d(index_set(r), [r[i] * (d[i] > 0) | i in index_set(r)]), capacity);

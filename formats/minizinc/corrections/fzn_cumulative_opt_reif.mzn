% On a long horizon, MiniZinc's decomposition counts the demand of a task whose duration turns out to be 0.
predicate fzn_cumulative_opt_reif(array [int] of var opt int: s, array [int] of var int: d, array [int] of var int: r,
    var int: capacity, var bool: b) =
  let { array [int] of var int: start = array1d(index_set(s), [one default 0 | one in s]) } in
  b <-> forall(j in index_set(s))(
    sum(i in index_set(s))(r[i] * (occurs(s[i]) /\ start[i] <= start[j] /\ start[j] < start[i] + d[i])) <= capacity);

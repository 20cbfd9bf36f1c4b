include "cpbenchy_tasks.mzn";

predicate cpbenchy_cumulative_opt(array [int] of var int: s, array [int] of var int: d, array [int] of var int: r,
    var int: b, array [int] of var bool: present);

predicate fzn_cumulative_opt(array [int] of var opt int: s, array [int] of var int: d, array [int] of var int: r,
    var int: b) =
  let { set of int: tasks = cpbenchy_tasks(s) } in
  (length(s) = 0 \/ b >= 0)
  /\ cpbenchy_cumulative_opt([deopt(s[i]) | i in tasks], [d[i] | i in tasks], [r[i] | i in tasks], b,
    [occurs(s[i]) | i in tasks]);

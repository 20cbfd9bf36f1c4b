include "cpbenchy_tasks.mzn";

predicate cpbenchy_disjunctive_opt(array [int] of var int: s, array [int] of var int: d,
    array [int] of var bool: present);

predicate fzn_disjunctive_opt(array [int] of var opt int: s, array [int] of var int: d) =
  let { set of int: tasks = cpbenchy_tasks(s) } in
  forall(duration in d)(duration >= 0)
  /\ cpbenchy_disjunctive_opt([deopt(s[i]) | i in tasks], [d[i] | i in tasks], [occurs(s[i]) | i in tasks]);

% The optional tasks that can take place. The others have no start that `deopt` could give.
function set of int: cpbenchy_tasks(array [int] of var opt int: s) =
  {i | i in index_set(s) where ub(occurs(s[i])) > 0};

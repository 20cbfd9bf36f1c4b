include "alldifferent.mzn";  % as in the standard library, since models rely on that

predicate cpbenchy_subcircuit(array [int] of var int: x, int: first);

predicate fzn_subcircuit(array [int] of var int: x) =
  if length(x) = 0 then true else cpbenchy_subcircuit(x, min(index_set(x))) endif;

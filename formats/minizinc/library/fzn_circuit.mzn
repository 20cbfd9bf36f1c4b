include "all_different.mzn";  % as in the standard library, since models rely on that

predicate cpbenchy_circuit(array [int] of var int: x, int: first);

predicate fzn_circuit(array [int] of var int: x) =
  if length(x) = 0 then true else cpbenchy_circuit(x, min(index_set(x))) endif;

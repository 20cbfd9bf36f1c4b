% MiniZinc's decomposition allows values that are no indices.
include "all_different.mzn";  % as in the standard library, since models rely on that

predicate fzn_symmetric_all_different_reif(array [int] of var int: x, var bool: b) =
  b <-> forall(i in index_set(x))(x[x[i]] = i);

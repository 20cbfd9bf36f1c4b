% MiniZinc's decomposition bounds the sum of the lower bounds even if the cover has a value twice.
include "global_cardinality_low_up.mzn";  % as in the standard library, since models rely on that

predicate fzn_global_cardinality_low_up_closed_reif(array [int] of var int: x, array [int] of int: cover,
    array [int] of int: low, array [int] of int: high, var bool: b) =
  b <-> (forall(item in x)(item in array2set(cover))
    /\ forall(i in index_set(cover))(sum(item in x)(item = cover[i]) in low[i]..high[i]));

include "count.mzn";  % as in the standard library, since models rely on that
include "cpbenchy_totals.mzn";

predicate cpbenchy_global_cardinality(array [int] of var int: x, array [int] of int: cover,
    array [int] of var int: counts);

predicate fzn_global_cardinality(array [int] of var int: x, array [int] of int: cover, array [int] of var int: counts) =
  forall(i in index_set(cover))(counts[i] in cpbenchy_totals(x, {cover[i]}))
  /\ cpbenchy_global_cardinality(x, cover, counts);

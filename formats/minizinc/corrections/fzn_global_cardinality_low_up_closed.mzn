% MiniZinc's decomposition bounds the sum of the lower bounds even if the cover has a value twice.
include "global_cardinality_low_up.mzn";  % as in the standard library, since models rely on that
include "fzn_global_cardinality_low_up.mzn";

predicate fzn_global_cardinality_low_up_closed(array [int] of var int: x, array [int] of int: cover,
    array [int] of int: low, array [int] of int: high) =
  let { set of int: values = array2set(cover) } in
  forall(item in x)(item in values) /\ fzn_global_cardinality_low_up(x, cover, low, high)
  /\ length(x) <= sum(high) /\ (card(values) < length(cover) \/ sum(low) <= length(x));

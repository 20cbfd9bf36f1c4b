% MiniZinc's decomposition bounds the sum of the counts even if the cover has a value twice.
include "count.mzn";

predicate fzn_global_cardinality(array [int] of var int: x, array [int] of int: cover, array [int] of var int: counts) =
  forall(i in index_set(cover))(count(x, cover[i], counts[i]))
  /\ if card(array2set(cover)) = length(cover) then sum(counts) <= length(x) else true endif;

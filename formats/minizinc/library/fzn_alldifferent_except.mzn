% Newer versions of MiniZinc call this for alldifferent_except_0 too.
include "global_cardinality_low_up.mzn";  % as in the standard library, since models rely on that
include "fzn_alldifferent_except_0.mzn";

predicate fzn_alldifferent_except(array [int] of var int: x, set of int: except) =
  if except = {0} then fzn_alldifferent_except_0(x)
  elseif card(except) = 1 then fzn_alldifferent_except_0([item - min(except) | item in x])
  elseif length(x) > 0 /\ forall(item in x)(has_bounds(item)) then
    forall(value in dom_array(x) diff except)(sum(item in x)(item = value) <= 1)
  else forall(i, j in index_set(x) where i < j)(x[i] != x[j] \/ x[i] in except) endif;

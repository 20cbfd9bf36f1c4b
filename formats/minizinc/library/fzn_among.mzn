include "cpbenchy_totals.mzn";

predicate cpbenchy_among(var int: n, array [int] of var int: x, set of int: v);

predicate fzn_among(var int: n, array [int] of var int: x, set of int: v) =
  let { set of int: totals = cpbenchy_totals(x, v) } in
  n in totals /\ if card(totals) > 1 then cpbenchy_among(n, x, v) else true endif;

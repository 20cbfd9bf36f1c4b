include "cpbenchy_totals.mzn";

predicate cpbenchy_count_eq(array [int] of var int: x, var int: y, var int: c);

predicate fzn_count_eq(array [int] of var int: x, var int: y, var int: c) =
  let { set of int: totals = if is_fixed(y) then cpbenchy_totals(x, {fix(y)}) else 0..length(x) endif } in
  c in totals /\ if card(totals) > 1 then cpbenchy_count_eq(x, y, c) else true endif;

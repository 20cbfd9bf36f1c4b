predicate cpbenchy_regular(array [int] of var int: x, int: S, array [int] of int: d, int: q0, set of int: F);

predicate fzn_regular(array [int] of var int: x, int: Q, int: S, array [int, int] of int: d, int: q0, set of int: F) =
  if length(x) = 0 then q0 in F else cpbenchy_regular(x, S, array1d(d), q0, F) endif;

% MiniZinc's decomposition can take an absent value for s or t, if that is 0.
include "value_precede.mzn";  % as in the standard library, since models rely on that
include "fzn_value_precede_int.mzn";

predicate fzn_value_precede_int_opt(int: s, int: t, array [int] of var opt int: x) =
  if length(x) = 0 then true else fzn_value_precede_int(s, t, [item default (max(s, t) + 1) | item in x]) endif;

% MiniZinc's decomposition can take an absent value for a 0 of the chain.
include "value_precede_chain.mzn";  % as in the standard library, since models rely on that
include "fzn_value_precede_chain_int.mzn";

predicate fzn_value_precede_chain_int_opt(array [int] of int: chain, array [int] of var opt int: x) =
  if length(chain) = 0 then true else fzn_value_precede_chain_int(chain, [item default (max(chain) + 1) | item in x]) endif;

% MiniZinc's decomposition allows no empty set.
include "fzn_seq_precede_chain_int.mzn";

predicate fzn_seq_precede_chain_set(array [int] of var set of int: x) =
  fzn_seq_precede_chain_int([max([0] ++ [value * (value in item) | value in ub(item) where value > 0]) | item in x]);

% MiniZinc's decomposition is wrong if the chain has a value twice.
include "seq_precede_chain.mzn";
include "value_precede.mzn";

predicate fzn_value_precede_chain_int(array [int] of int: values, array [int] of var int: x) =
  let { array [int] of int: chain = array1d(values) } in
  if length(chain) < 2 \/ length(x) = 0 then true
  elseif card(array2set(chain)) < length(chain) \/ exists(item in x)(not has_bounds(item)) then
    forall(i in 2..length(chain))(value_precede(chain[i - 1], chain[i], x))
  elseif chain = [i | i in index_set(chain)] /\ ub_array(x) <= length(chain) then seq_precede_chain(x)
  else
    let {
      set of int: span = lb_array(x)..ub_array(x);
      array [span] of int: place = array1d(span, [sum(i in index_set(chain) where chain[i] = value)(i) | value in span]);
    } in seq_precede_chain([place[item] | item in x])
  endif;

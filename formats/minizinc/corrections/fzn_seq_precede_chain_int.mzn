% MiniZinc's decomposition has no solution if all values are negative.
predicate fzn_seq_precede_chain_int(array [int] of var int: x) =
  if length(x) = 0 then true else
    let {
      array [int] of var int: items = array1d(x);
      array [0..length(x)] of var 0..min(length(x), max(ub_array(x), 0)): largest;
    } in
    largest[0] = 0
    /\ forall(i in 1..length(x))(largest[i] = max(largest[i - 1], items[i]) /\ largest[i] <= largest[i - 1] + 1)
  endif;

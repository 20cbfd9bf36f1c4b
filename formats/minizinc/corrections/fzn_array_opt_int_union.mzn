% In MiniZinc 2.6, the decomposition allows any set for an array of one item. Set comprehensions use it.
predicate fzn_array_opt_int_union(array [int] of var opt int: x, var set of int: y) =
  forall(item in x)(absent(item) \/ deopt(item) in y)
  /\ forall(value in ub(y))(value in y -> exists(item in x where value in dom(item))(item = value));

predicate cpbenchy_nvalue(var int: n, array [int] of var int: x);

predicate fzn_nvalue(var int: n, array [int] of var int: x) =
  let { int: fixed = card(array2set([lb(x[i]) | i in index_set(x) where is_fixed(x[i])])) } in
  if forall(item in x)(is_fixed(item)) then n = fixed
  else
    n in max(fixed, 1)..length(x) /\ cpbenchy_nvalue(n, x)
    /\ if forall(item in x)(has_bounds(item)) then n <= card(dom_array(x)) else true endif
  endif;

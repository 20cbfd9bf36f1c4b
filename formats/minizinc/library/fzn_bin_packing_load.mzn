include "cpbenchy_totals.mzn";

predicate cpbenchy_bin_packing_load(array [int] of var int: load, array [int] of var int: bin, array [int] of int: w,
    int: first);

predicate fzn_bin_packing_load(array [int] of var int: load, array [int] of var int: bin, array [int] of int: w) =
  if length(load) = 0 then length(bin) = 0
  else
    forall(one in bin)(one in index_set(load))
    /\ forall(b in index_set(load))(load[b] in cpbenchy_totals(bin, {b}, w))
    /\ cpbenchy_bin_packing_load(load, bin, w, min(index_set(load)))
  endif;

predicate cpbenchy_bin_packing_capa(array [int] of int: c, array [int] of var int: bin, array [int] of int: w,
    int: first);

predicate fzn_bin_packing_capa(array [int] of int: c, array [int] of var int: bin, array [int] of int: w) =
  if length(c) = 0 then length(bin) = 0
  else forall(one in bin)(one in index_set(c)) /\ cpbenchy_bin_packing_capa(c, bin, w, min(index_set(c))) endif;

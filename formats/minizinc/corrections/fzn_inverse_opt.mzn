% In MiniZinc 2.6, the decomposition allows no absent value in the first array.
include "all_different.mzn";  % as in the standard library, since models rely on that

predicate cpbenchy_points_back(array [int] of var opt int: f, array [int] of var opt int: g) =
  forall(i in index_set(f))(
    (absent(f[i]) \/ deopt(f[i]) in index_set(g)) /\ forall(j in index_set(g))(f[i] = j -> g[j] = i));

predicate fzn_inverse_opt(array [int] of var opt int: f, array [int] of var opt int: g) =
  cpbenchy_points_back(f, g) /\ cpbenchy_points_back(g, f);

include "count_fn.mzn";  % as in the standard library, since models rely on that

predicate fzn_global_cardinality_low_up(array [int] of var int: x, array [int] of int: cover, array [int] of int: low,
    array [int] of int: high);

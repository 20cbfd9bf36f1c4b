include "count_fn.mzn";  % as in the standard library, since models rely on that

predicate fzn_exactly_int(int: n, array [int] of var int: x, int: v);

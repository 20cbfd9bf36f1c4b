include "count_fn.mzn";  % as in the standard library, since models rely on that

predicate fzn_count_gt(array [int] of var int: x, var int: y, var int: c);

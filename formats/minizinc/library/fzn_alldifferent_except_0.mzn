include "alldifferent_except.mzn";  % as in the standard library, since models rely on that

predicate fzn_alldifferent_except_0(array [int] of var int: x);

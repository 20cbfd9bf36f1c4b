% The bounds of the total weight of the items that take one of the values. The result of a global gets them while
% MiniZinc compiles, since the model and other decompositions may ask for its bounds.
function set of int: cpbenchy_totals(array [int] of var int: x, set of int: values, array [int] of int: weights) =
  let {
    set of int: possible = {i | i in index_set(x) where dom(x[i]) intersect values != {}};
    set of int: open = {i | i in possible where not (dom(x[i]) subset values)};
    int: sure = sum(i in possible diff open)(weights[i]);
  } in sure + sum(i in open)(min(weights[i], 0))..sure + sum(i in open)(max(weights[i], 0));

function set of int: cpbenchy_totals(array [int] of var int: x, set of int: values) =
  cpbenchy_totals(array1d(x), values, [1 | i in index_set(x)]);

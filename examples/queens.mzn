% Six queens on a board of six by six, of which none attacks another.
include "all_different.mzn";

int: n = 6;
array [1..n] of var 1..n: row;

constraint all_different(row);
constraint all_different([row[column] + column | column in 1..n]);
constraint all_different([row[column] - column | column in 1..n]);

solve :: int_search(row, input_order, indomain_min) satisfy;

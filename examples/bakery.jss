# Three jobs on three machines: each row has pairs of a machine and a duration, in the order of the steps.
3 3
0 2  1 4  2 1
1 3  0 1  2 3
0 3  2 2  1 2

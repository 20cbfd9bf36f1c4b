#!/bin/sh
case "$1" in
  *a.cnf) printf 's SATISFIABLE\nv 1 2 0\n'; exit 10 ;;
  *b.opb) printf 'o 2\ns SATISFIABLE\nv -x1 x2\n' ;;
  *) echo 's UNSATISFIABLE' ;;
esac

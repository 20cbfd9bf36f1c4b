#!/bin/sh
# Gecode as a competition binary: gecode.sh MODEL DATA -t SECONDS
exec minizinc --solver gecode -G std -i --output-mode dzn --output-objective --time-limit "${4%.*}000" "$1" "$2"

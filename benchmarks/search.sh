#!/bin/sh
# The experiments on search: search.sh CORPUS OUT PART...
# CORPUS has a folder for each format. Each part stores its results in OUT/PART, for gaps.py.
corpus=$1 out=$2 here=$(cd "$(dirname "$0")" && pwd)
shift 2
ace="ACE=java -jar $(python -c 'import importlib.util as u; print(u.find_spec("pycsp3").submodule_search_locations[0])')"
ace="$ace/solvers/ace/ACE-2.6.jar {instance} -npc"
cpmpy="CPMpy=python $here/cpmpy_entry.py {instance}"

run() { cpbenchy run -j 2 -o "$out/$part" "$@"; }
flat() { run -t 10 "$@"; }
xcsp3() { run --rules xcsp3-2025 --scale 0.00556 "$@"; }
# The instances that one core leaves open in 10 s: all, or every nth.
open() {
    python -c 'import sys, cpbenchy
paths = sorted(r.path for r in cpbenchy.load(sys.argv[1]) if r.solver == "auto" and not r.solved)
print(*paths[:: int(sys.argv[2])])' "$out/xcsp3" "$1"
}

cpbenchy prepare
for part in "$@"; do
    case $part in
    xcsp3) xcsp3 "$corpus/xcsp3" -s auto -s "$ace" -s "$cpmpy" ;;
    other-families) xcsp3 "$corpus/other-families" -s auto -s "$ace" -s "$cpmpy" ;;
    flat)
        flat "$corpus/cnf" -s auto -s "$cpmpy --format dimacs" -s 'cadical=cadical -q -f {instance}'
        flat "$corpus/wcnf" --format wcnf -s auto -s "$cpmpy --format wcnf" -s "clasp=python $here/clasp_maxsat.py {instance}"
        flat "$corpus/opb" -s "$cpmpy"
        flat "$corpus/opb" "$corpus/wbo" -s auto -s 'clasp=clasp --quiet=1,0 {instance}'
        for format in jsplib rcpsp; do flat "$corpus/$format" -s auto -s "$cpmpy --format $format"; done
        flat "$corpus/fjsp"
        flat "$corpus/minizinc" -s auto -s "Gecode=sh $here/gecode.sh {instance} {data} -t {time_limit}"
        ;;
    ablation)
        xcsp3 "$corpus/xcsp3" -s ortools
        flat "$corpus/cnf" -s pysat
        flat "$corpus/wcnf" --format wcnf -s pysat+uwrmaxsat+ortools -s pysat+uwrmaxsat+walk -s pysat+walk+ortools
        flat "$corpus/opb" -s ortools+walk -s ortools+exact
        flat "$corpus/jsplib" "$corpus/fjsp" "$corpus/rcpsp" -s ortools
        ;;
    two-cores) cpbenchy run -o "$out/$part" -t 10 --cores 2 $(open 1) ;;
    long) run --rules xcsp3-2025 --scale 0.0667 $(open 6) -s auto -s "$ace" -s "$cpmpy" ;;
    large-maxsat)
        python "$here/large_maxsat.py" "$out/large"
        flat "$out/large" -s auto
        for engine in UWrMaxSAT CoreTrail NuWLSCIBR TTOpenWBOInc; do
            flat "$out/large" -s "$engine=python $here/hermax_entry.py $engine {instance} {time_limit}"
        done
        ;;
    esac
done

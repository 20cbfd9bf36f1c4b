"""A MaxSAT solver by brute force, with the fault that its first argument names."""

import itertools
import os
import signal
import sys
import time

fault, path = sys.argv[1:]
with open(path) as file:
    rows = [(words[0], [int(word) for word in words[1:-1]]) for words in map(str.split, file)]
size = max((abs(literal) for _, clause in rows for literal in clause), default=0)
best = None


def cost_of(values):
    weights = [weight for weight, clause in rows if not any(values[abs(i) - 1] == (i > 0) for i in clause)]
    return None if "h" in weights else sum(map(int, weights))


def finish(status, code):
    print("s", status)
    if fault == "two s lines":
        print("s", status)
    if best and status != "UNSATISFIABLE":
        bits = "".join(str(int(value)) for value in best[1])
        bits = {"missing variable": bits[:-1], "violation": "0" * size}.get(fault, bits)
        print("v", bits, end="" if fault == "no newline" else "\n")
    sys.exit(0 if fault == "wrong exit code" else code)


handlers = {"deaf": signal.SIG_IGN, "silent": signal.SIG_DFL, "forgetful": lambda *_: sys.exit(print("s UNKNOWN"))}
signal.signal(signal.SIGTERM, handlers.get(fault, lambda *_: finish(*("SATISFIABLE", 10) if best else ("UNKNOWN", 0))))
if fault == "chatter":
    print("Welcome!")
if fault == "crash" and size > 2:
    os.abort()
if fault == "writes":
    open(os.path.join(os.environ["TMPDIR"], "notes"), "w").close()
if fault == "lazy":
    finish("UNKNOWN", 0)
for values in itertools.product((True, False), repeat=size):
    if (cost := cost_of(values)) is not None and (not best or cost < best[0]):
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
        if not (best and fault == "stale o"):
            print("o", int(float(cost)) if fault == "rounding" else cost, flush=True)
        best = cost, values
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
        if fault == "false optimum":
            break
        if size > 10:  # too many to try
            time.sleep(float(os.environ.get(f"SECONDS_FOR_{size}", 600)))
            break
finish(*("OPTIMUM FOUND", 30) if best and not (fault == "false unsat" and best[0]) else ("UNSATISFIABLE", 20))

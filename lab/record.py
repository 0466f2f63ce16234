#!/usr/bin/env python3
"""Runs workflows with injected faults on a pool started by ./pool, and keeps
each submit directory (OUT/runs/NAME) and its ground truth (OUT/truth/NAME.json).

The seed fixes the workflows and the fault plans. Placement and timing are
HTCondor's, so outcomes can differ between recordings.
"""
import argparse
import concurrent.futures
import os
import random
import sys
from collections.abc import Sequence
from pathlib import Path

from condor import Pool
from dagman_run import Run, install_apps
from pegasus_run import PegasusRun
from shapes import SHAPES

# What is recorded when --scenarios is not given: scenario[:variant] -> runs.
MIX = {
    "healthy": 6, "transient": 8, "black_hole:1": 6, "black_hole:2": 5,
    "bad_transformation": 5, "transformation_on_hosts": 5, "queue_delay": 4, "outage": 5,
    "burst": 5, "held_input:fixed": 1, "held_input:ignored": 1, "held_memory:fixed": 1,
    "held_memory:ignored": 1, "removed": 2, "rescued:1": 2, "rescued:2": 1,
}


def path(text: str) -> Path:
    return Path(text).resolve()


def common_options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    option = parser.add_argument
    option("--pool", type=path, required=True, help="the DIR given to 'pool up'")
    option("--work", type=path, required=True, help="where workflows run, not under /tmp; shows in the logs")
    option("--out", type=path, required=True, help="receives runs/ and truth/")
    option("--seed", type=int, default=1)
    option("--first", type=int, default=1, help="number of the first run")
    option("--parallel", type=int, default=6, help="workflows at a time")
    option("--shape", choices=sorted(SHAPES))
    option("--size", type=int, nargs=2, default=[48, 112], metavar=("MIN", "MAX"),
           help="rough number of tasks")
    option("--dagman-bin", type=path, nargs="+", metavar="DIR",
           help="bin folders of DAGMan versions to draw from")
    option("--twin", type=int, metavar="N", help="give every run the workflow and faults of run N")
    option("--timeout", type=int, default=900, help="seconds after which a workflow is removed")
    return parser


def prepare(args: argparse.Namespace) -> Pool:
    os.umask(0o022)
    pool = Pool(args.pool)
    install_apps(args.work)
    os.chown(args.work, pool.uid, -1)  # pegasus-plan insists on writing here
    return pool


def record_all(runs: Sequence[Run], parallel: int) -> int:
    """Returns the number of runs that could not be recorded."""
    broken = 0
    with concurrent.futures.ThreadPoolExecutor(parallel) as executor:
        futures = {executor.submit(run.record): run for run in runs}
        for future in concurrent.futures.as_completed(futures):
            run = futures[future]
            if future.exception():
                broken += 1
                print(f"{run.name}: not recorded: {future.exception()!r}", file=sys.stderr, flush=True)
            else:
                print(run.name, run.scenario, run.variant,
                      *(f"{e['outcome']} {e['seconds']}s" for e in run.executions), flush=True)
    return broken


def main() -> int:
    parser = common_options(__doc__)
    parser.add_argument("--scenarios", nargs="+", metavar="NAME[:VARIANT]", help="one run each, of: " + " ".join(MIX))
    parser.add_argument("--pegasus", choices=PegasusRun.LAYOUTS, help="plan with pegasus-plan, found on the pool's PATH")
    args = parser.parse_args()
    pool = prepare(args)
    scenarios = args.scenarios or [name for name, n in MIX.items() for _ in range(n)]
    random.Random(args.seed).shuffle(scenarios)
    runs = [(PegasusRun if args.pegasus else Run)(args, pool, args.first + i, s) for i, s in enumerate(scenarios)]
    return 1 if record_all(runs, args.parallel) else 0


if __name__ == "__main__":
    sys.exit(main())

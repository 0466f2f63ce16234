#!/usr/bin/env python3
"""Measures what `stampede watch` does for runs with black holes, and that it leaves other runs alone.

Each workflow and its faults are run once in each way, and the ways take turns, so that they meet the same load.
Prints a table, and keeps each run with the watcher's output (OUT/runs/NAME/watch.txt).
"""
import argparse
import collections
import concurrent.futures
import re
import shutil
import statistics
import sys
import time

from condor import Pool
from dagman_run import Run, read_ledger, stamp
from record import common_options, path, prepare, record_all

WAYS: dict[str, list[str]] = {"left alone": [], "--exclude-hosts": ["--exclude-hosts"],
        "--exclude-hosts --restart": ["--exclude-hosts", "--restart"]}
FAULTY = ["black_hole:1", "black_hole:2"]
HARMLESS = ["healthy", "transient", "burst"]


class WatchedRun(Run):
    """A run that nobody but `stampede watch` attends to."""

    def __init__(self, args: argparse.Namespace, pool: Pool, number: int, scenario: str, way: str, twin: int) -> None:
        super().__init__(argparse.Namespace(**{**vars(args), "twin": twin}), pool, number, scenario)
        self.row, self.way, self.said = (scenario, way), way, ""

    def execute(self) -> None:
        start = time.time()
        self.submit()
        with concurrent.futures.ThreadPoolExecutor(1) as executor:
            watcher = executor.submit(self.pool.run, "timeout", self.args.timeout, self.args.work / "stampede", "watch",
                                      *WAYS[self.way], self.dir, check=False)
            while self.fault and not self.fault["active"] and not watcher.done():  # a burst begins in mid-run
                time.sleep(0.5)
                if len(read_ledger(self.ledger)) >= (self.trigger or 0):
                    self.fault["active"], self.onset = True, time.time()
                    self.save_plan()
            self.said = watcher.result()
        (self.dir / "watch.txt").write_text(self.said)
        exits = re.findall(r"EXITING WITH STATUS (\d+)", self.text(".dagman.out"))
        if len(exits) < self.text(".dagman.out").count("STARTING UP"):
            raise RuntimeError(f"the watcher left before DAGMan did: {self.said}")
        end = time.time()
        self.executions.append({"start": stamp(start), "end": stamp(end), "seconds": round(end - start),
                                "dagman_exit": int(exits[-1]), "outcome": "success" if exits[-1] == "0" else "failure"})

    def failures(self) -> int:
        return sum(1 for attempt in read_ledger(self.ledger) if attempt["error"])

    def excluded(self) -> list[str]:
        return re.findall(r"(?m)^\S+ \S+ excluded (\S+) ", self.said)

    def innocent(self) -> list[str]:
        return [host for host in self.excluded() if host not in (self.fault or {}).get("hosts", [])]

    def restarts(self) -> int:
        return self.text(".dagman.out").count("STARTING UP") - 1


def print_table(runs: list[WatchedRun]) -> None:
    rows: dict[tuple[str, str], list[WatchedRun]] = collections.defaultdict(list)
    for run in runs:
        if run.executions:
            rows[run.row].append(run)
    print("| Fault | Watch | Finished | Failed attempts | Hosts excluded | Of them innocent | Restarts | Median seconds |")
    print("|---" * 8 + "|")
    for (scenario, way), group in rows.items():
        finished = sum(run.executions[-1]["outcome"] == "success" for run in group)
        print(f"| {scenario} | {way} | {finished} of {len(group)} | {sum(run.failures() for run in group)}",
              sum(len(run.excluded()) for run in group), sum(len(run.innocent()) for run in group),
              sum(run.restarts() for run in group),
              f"{statistics.median(run.executions[-1]['seconds'] for run in group):.0f} |", sep=" | ")


def main() -> int:
    parser = common_options(__doc__)
    parser.add_argument("--stampede", type=path, required=True, help="the program to measure")
    parser.add_argument("--times", type=int, default=5, help="runs of each fault in each way")
    parser.add_argument("--scenarios", nargs="+", choices=FAULTY + HARMLESS, default=FAULTY + HARMLESS)
    parser.set_defaults(parallel=3)
    args = parser.parse_args()
    pool = prepare(args)
    shutil.copy(args.stampede, args.work / "stampede")  # where the pool's user can reach it

    runs: list[WatchedRun] = []
    for scenario in args.scenarios:
        for turn in range(args.times):
            twin = args.twin or 1 + 100 * (FAULTY + HARMLESS).index(scenario) + turn
            for way in list(WAYS) if scenario in FAULTY else list(WAYS)[-1:]:
                runs.append(WatchedRun(args, pool, args.first + len(runs), scenario, way, twin))
    broken = record_all(runs, args.parallel)
    print_table(runs)
    return 1 if broken else 0


if __name__ == "__main__":
    sys.exit(main())

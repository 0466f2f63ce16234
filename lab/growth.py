#!/usr/bin/env python3
"""Runs studies whose jobs leak memory, or grow and level off, on a pool started with POOL_MEMORY=8192.

It keeps each in OUT/runs/NAME, and in OUT/truth/NAME.json what was planted in each job and what became of it.
With --guard it is a trial too, judged by the schedd's records. The seed fixes the studies.
"""
import argparse
import concurrent.futures
import datetime
import json
import math
import os
import random
import re
import shlex
import shutil
import sys
import tempfile
import time
import zoneinfo
from pathlib import Path

sys.dont_write_bytecode = True
from condor import Pool
from dagman_run import Record
from growth_shapes import CALM, LEAKS, sizes
from trouble_scenarios import HELD
from trouble_study import Attempt, Study, attempts_in, put
from troubles import VANILLA, Queue, guarding, query

TICK = 5  # seconds between looks at the queue
LEAKING_SHARES = [0, 1, 0, 0.4, 0, 1, 0, 0.15]  # of a study's jobs, in turn


class Run:
    def __init__(self, args: argparse.Namespace, pool: Pool, number: int) -> None:
        rng = random.Random(f"growth/{args.seed}/{number}")
        self.args, self.pool = args, pool
        self.study = study = Study(rng, rng.choice(["dag", "plain"]), args.work, number, [1, 4, 6, 8, 10, 12])
        self.mine = f'regexp("^{study.dir}(/|$)", Iwd)'
        self.request, life = rng.choice([64, 80, 100, 128, 160, 200, 300]), math.exp(rng.uniform(*map(math.log, args.life)))
        study.lines["request_memory"] = rng.choice(["{}", "{}MB"]).format(self.request)
        base, noise, spread = rng.uniform(max(0.1, 14 / self.request), 0.4), rng.choice([0, 0.005, 0.02]), rng.choice([0.05, 0.15, 0.3])
        shapes, share = {True: rng.choice(LEAKS), False: rng.choice(CALM)}, LEAKING_SHARES[number % len(LEAKING_SHARES)]
        curves = {leaks: shape(rng, base) for leaks, shape in shapes.items()}
        leaking = rng.sample(study.items, math.ceil(share * len(study.items)))
        self.planted: dict[str, Record] = {}
        for item in study.items:
            leaks = item in leaking
            plan = sizes(rng, curves[leaks], leaks, self.request, life * rng.lognormvariate(0, spread), noise)
            study.settings[item]["sizes"] = " ".join(map(str, plan))
            self.planted[item] = {"shape": shapes[leaks].__name__, "leaks": leaks, "peak_mb": max(plan), "seconds": len(plan)}
        self.width = len(study.items)
        self.first_edit: float | None = None  # of a file, by the guard
        if self.width > 4 and (args.guard or rng.random() < 0.5):
            self.run_in_two_waves(rng, life)

    def run_in_two_waves(self, rng: random.Random, life: float) -> None:
        """The second is not yet submitted, not yet made by its factory, or idle."""
        study, self.width = self.study, self.width // 2
        if study.form == "dag":
            study.dag_lines += [f"CATEGORY {study.node(item)} wave" for item in study.items] + [f"MAXJOBS wave {self.width}"]
        else:
            study.lines["requirements"] = f"ProcId < {self.width} || time() > QDate + {round(life * 1.1) + 10}"

    def jobs(self, queue: Queue) -> list[Record]:
        return [job for job in queue.since(time.time() - TICK / 2) if f"{job['Iwd']}/".startswith(f"{self.study.dir}/")]

    def attend(self, queue: Queue) -> Record:
        study, pool = self.study, self.pool
        pool.give(study.write({host: self.args.pool / host.split(".")[0] / "app" for host in pool.hosts}))
        pool.give(study.dir)
        command = ["condor_submit_dag", "-notification", "never", f"{study.stem}.dag"]
        pool.run(*(command if study.form == "dag" else ["condor_submit", f"{study.stem}.sub"]), cwd=study.dir)
        with guarding(pool, self.args.guard, study.dir, self.args.out / f"{study.name}.guard.txt"):
            still, end = 0, time.time() + self.args.timeout
            while still < (6 if self.args.guard else 2) and time.time() < end:
                time.sleep(TICK)
                self.first_edit = self.first_edit or min((path.stat().st_mtime for path in self.changed()), default=None)
                if not (jobs := self.jobs(queue)):
                    break
                states = {job["JobStatus"] for job in jobs if job["JobUniverse"] == VANILLA}
                still = still + 1 if states == {HELD} else 0
        shutil.copytree(study.dir, self.args.out / "runs" / study.name)
        truth = self.truth([*query(pool, "condor_history", "-constraint", self.mine), *self.jobs(queue)] if self.args.guard else [])
        put(self.args.out / "truth" / f"{study.name}.json", json.dumps(truth, indent=1) + "\n")
        return truth

    def changed(self) -> list[Path]:
        return [path for name, text in self.study.files.items() if (path := self.study.dir / name).read_bytes() != str(text).encode()]

    def first(self, event: str, attempts: list[Attempt]) -> float:
        """When an event was first logged for any of them, rounded down to a second; infinite if it never was."""
        stamps = [stamp for attempt in attempts for stamp in re.findall(rf"(\d[\d-]+ [\d:]+) {event}", attempt.text)]
        zone = zoneinfo.ZoneInfo(self.pool.zone)
        return datetime.datetime.fromisoformat(min(stamps)).replace(tzinfo=zone).timestamp() if stamps else math.inf

    def truth(self, records: list[Record]) -> Record:
        study = self.study
        jobs: dict[str, Record] = {item: plan | {"starts": []} for item, plan in self.planted.items()}
        attempts = attempts_in(self.args.out / "runs" / study.name, study)
        for attempt in attempts:
            if attempt.host and attempt.item in jobs:
                jobs[attempt.item]["starts"].append(attempt.end)
        first_hold = self.first("Job was held", attempts)
        for item, job in jobs.items():
            job["waited"] = self.first("Job executing", [a for a in attempts if a.item == item]) > first_hold
        edited = {job["id"] for job in records if job["item"] in jobs and job["RequestMemory"] != str(self.request)}
        return {"form": study.form, "request_mb": self.request, "first_wave": self.width, "jobs": jobs,
                "files_changed": [str(path.relative_to(study.dir)) for path in self.changed()], "jobs_edited": len(edited),
                "logs_readings": study.log != "none",
                "edit_ahead_s": round(first_hold - self.first_edit, 1) if self.first_edit and first_hold < math.inf else None}


def figures(truths: list[Record]) -> bool:
    """Prints the trial's last lines, and says whether the calm runs were left alone."""
    calm = [t for t in truths if not any(job["leaks"] for job in t["jobs"].values())]
    untouched = sum(not t["files_changed"] and not t["jobs_edited"] for t in calm)
    leaking = [job for t in truths for job in t["jobs"].values() if job["leaks"]]
    waiting = [job for job in leaking if job["waited"]]
    waited = [t for t in truths if any(job["waited"] for job in t["jobs"].values())]
    ahead = [t for t in waited if (t["edit_ahead_s"] or 0) > 0]
    print(f"calm runs untouched {untouched} of {len(calm)}, leaking jobs finished "
          f"{sum('passed' in job['starts'] for job in leaking)} of {len(leaking)}")
    print(f"of {len(truths) - len(calm)} runs with a leak, {len(waited)} had jobs yet to start at the first hold, and "
          f"{sum(t['logs_readings'] for t in waited)} of those log readings; raised before that hold {len(ahead)}")
    print(f"leaking jobs that had yet to start and were never held {sum('held' not in job['starts'] for job in waiting)} of {len(waiting)}")
    return untouched == len(calm)


def arguments() -> argparse.Namespace:
    def path(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    option = parser.add_argument
    option("--pool", type=path, required=True, help="the DIR given to 'pool up'")
    option("--work", type=path, default="/srv/runs", help="studies run in a new folder below it; shows in the logs")
    option("--out", type=path, required=True, help="receives runs/ and truth/, and what each guard printed")
    option("--seed", type=int, default=1)
    option("--runs", type=int, default=64)
    option("--life", type=float, nargs=2, default=[50, 200], metavar="SECONDS", help="the range of the studies' usual lives")
    option("--parallel", type=int, default=22, help="runs at a time; each has up to 12 jobs")
    option("--guard", type=shlex.split, metavar="COMMAND", help="started on each run's folder, as the pool's user; give its full path")
    option("--timeout", type=int, default=900, help="seconds that one run may take")
    return parser.parse_args()


def main() -> int:
    args = arguments()
    os.umask(0o022)
    pool = Pool(args.pool)
    if "true" not in pool.run("condor_status", "-af", "PartitionableSlot"):
        sys.exit("growth: start the pool with POOL_MEMORY=8192 POOL_SLOTS=32, so that a job's limit is its request")
    for folder in (args.work, args.out):
        folder.mkdir(parents=True, exist_ok=True)
    args.work = Path(tempfile.mkdtemp(prefix="g", dir=args.work))
    args.work.chmod(0o755)
    queue = Queue(pool)

    def attend(number: int) -> Record:
        run = Run(args, pool, number)
        try:
            truth = run.attend(queue)
        finally:
            pool.run("condor_rm", "-constraint", run.mine, check=False)
        ends = [f"{job['shape']}:{'+'.join(job['starts'])}" for job in truth["jobs"].values()]
        print(run.study.name, *(f"{ends.count(end)} {end}" for end in sorted(set(ends))), flush=True)
        return truth

    with concurrent.futures.ThreadPoolExecutor(args.parallel) as executor:
        truths = list(executor.map(attend, range(1, args.runs + 1)))
    return 0 if not args.guard or figures(truths) else 1


if __name__ == "__main__":
    sys.exit(main())

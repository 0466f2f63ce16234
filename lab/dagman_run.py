"""One workflow with injected faults, run by plain DAGMan."""
import argparse
import collections
import json
import os
import random
import re
import shutil
import time
from pathlib import Path
from typing import Any

from condor import HERE, Pool
from shapes import SECONDS, SHAPES, Task, input_of, make_tasks

Record = dict[str, Any]  # a JSON object

HOST_ERRORS = ["library", "disk", "mount", "illegal"]
APP_ERRORS = ["segv", "assert", "format", "config"]
REMOVE_HELD = "JobStatus == 5 && time() - EnteredCurrentStatus > 25"  # Pegasus's own waits 1800 s
PASSING_ERRORS = ["timeout", "reset", "killed", "io"]


class Run:
    """One plain DAGMan workflow, from its files to its ground truth."""

    engine = "dagman"

    def __init__(self, args: argparse.Namespace, pool: Pool, number: int, scenario: str) -> None:
        self.args, self.pool = args, pool
        self.seed = f"{args.seed}/{args.twin or number}"
        # The workflow has a random stream of its own, so it says nothing of the scenario.
        rng = random.Random(self.seed + "/workflow")
        self.shape: str = args.shape or rng.choice(sorted(SHAPES))
        self.name = f"{self.shape}-{number:02d}"
        self.tasks = make_tasks(self.shape, rng.randint(*args.size))
        self.retries = rng.choice([2, 3])
        self.layout = rng.choice(["sub-per-node", "sub-per-transformation"])
        self.removes_held = rng.random() < 0.5
        self.tools: Path | None = rng.choice(args.dagman_bin) if args.dagman_bin else None
        self.scenario, _, self.variant = scenario.partition(":")
        self.dir: Path = args.work / self.name
        self.data: Path = args.work / "data" / self.name
        self.plan: Path = args.work / "plans" / f"{self.name}.json"
        self.ledger = self.plan.with_suffix(".ledger")
        self.dag = f"{self.shape}.dag"
        self.rules: list[Record] = []
        self.fault: Record | None = None
        self.missing: list[Task] = []
        self.trigger: int | None = None
        self.onset: float | None = None
        self.fault_end: float | None = None
        self.actions: list[Record] = []
        self.executions: list[Record] = []

    # The fault plan

    def choose_faults(self) -> None:
        rng = random.Random(self.seed + "/faults")
        counts = collections.Counter(t.app for t in self.tasks)
        app = rng.choice([a for a, n in counts.items() if n >= min(6, max(counts.values()))])

        def rule(errors: list[str], probability: float = 1.0, fast: bool = False, cause: str = "fault",
                 **match: object) -> None:
            self.rules.append(dict(cause=cause, active=self.trigger is None or cause != "fault",
                                   errors=errors, probability=round(probability, 3), fast=fast, **match))

        def hosts(n: int) -> list[str]:
            return sorted(rng.sample(self.pool.hosts, n))

        def midway(low: float, high: float) -> None:  # the number of job starts at which things change
            self.trigger = int(len(self.tasks) * rng.uniform(low, high))

        kind = self.scenario
        if kind == "transient":
            rule(PASSING_ERRORS, rng.uniform(0.05, 0.2 if self.retries == 3 else 0.12))
        elif kind == "black_hole":
            rule([rng.choice(HOST_ERRORS)], fast=True, hosts=hosts(int(self.variant or 1)))
        elif kind in ("bad_transformation", "rescued"):
            rule([rng.choice(APP_ERRORS)], transformations=[app])
        elif kind == "transformation_on_hosts":
            rule([rng.choice(["library", "illegal", "segv"])], fast=rng.random() < 0.5,
                 transformations=[app], hosts=hosts(rng.randint(2, 4)))
        elif kind == "queue_delay":
            rule(["lease"], 0.9, min_queue_delay=self.long_delay())
        elif kind == "outage":
            midway(0.3, 0.7)
            rule([rng.choice(["refused", "io", "mount"])], rng.choice([0.8, 0.95, 1]), rng.random() < 0.5)
        elif kind == "burst":
            midway(0.15, 0.55)
            rule([rng.choice(["refused", "io", "mount"])], 0.9, rng.random() < 0.5,
                 max_total=rng.randint(8, 20), max_per_task=2)
        elif kind == "held_memory":
            rule(["memory"], transformations=[app],
                 tasks=rng.sample([t.name for t in self.tasks if t.app == app], 3))
        elif kind == "held_input":
            roots = [t for t in self.tasks if not t.parents]
            self.missing = rng.sample(roots, max(1, len(roots) // 4))
        elif kind == "removed":
            midway(0.3, 0.7)
        elif kind != "healthy":
            raise ValueError(f"unknown scenario {kind}")
        self.fault = self.rules[0] if self.rules else None
        if kind not in ("healthy", "transient") and rng.random() < 0.6:
            rule(PASSING_ERRORS, rng.uniform(0.01, 0.04), cause="background")

    def long_delay(self) -> int:
        """A queue delay that about a third of the pool's recent jobs reached."""
        recent = sorted((a["start"], a["queue_delay"])
                        for path in self.plan.parent.glob("*.ledger") for a in read_ledger(path))
        delays = sorted(delay for _, delay in recent[-500:])
        return max(3, round(float(delays[len(delays) * 2 // 3]))) if delays else 5

    def save_plan(self) -> None:
        draft = self.plan.with_suffix(".tmp")
        draft.write_text(json.dumps({"seed": self.seed, "seconds": SECONDS, "rules": self.rules,
                                     "write_outputs": self.engine == "pegasus"}))
        draft.replace(self.plan)

    def repair(self) -> None:
        if self.fault:
            self.fault["active"] = False
            self.save_plan()
        for task in self.missing:
            (self.data / input_of(task)).write_text("raw\n")
        self.fault_end = time.time()
        self.note("fault repaired")

    # The workflow's files

    def submit_file(self, task: Task, node: str, src: str) -> str:
        per_node = self.layout == "sub-per-node"
        lines = ["universe = vanilla", f"executable = {self.args.work}/apps/{task.app}",
                 "transfer_executable = false", f"arguments = -i {src} -o {node}.dat"]
        if per_node:  # a retry overwrites the output of the attempt before it
            lines += [f"output = logs/{node}.out", f"error = logs/{node}.err", "log = jobs.log"]
        else:
            lines += [f"error = logs/{node}.$(Cluster).err"]
        if task.parents:
            lines += ["should_transfer_files = NO"]
        else:
            lines += ["should_transfer_files = YES", f"transfer_input_files = {self.data}/{src}"]
        if self.removes_held:
            lines += [f"periodic_remove = {REMOVE_HELD}"]
        return "\n".join(lines + ["request_memory = 100", "notification = never", "queue", ""])

    def write_workflow(self) -> None:
        (self.dir / "logs").mkdir(parents=True)
        lines = []
        for t in self.tasks:
            if self.layout == "sub-per-node":
                (self.dir / f"{t.name}.sub").write_text(self.submit_file(t, t.name, input_of(t)))
                lines += [f"JOB {t.name} {t.name}.sub"]
            else:
                (self.dir / f"{t.app}.sub").write_text(self.submit_file(t, "$(node_name)", "$(source)"))
                lines += [f"JOB {t.name} {t.app}.sub",
                          f'VARS {t.name} node_name="$(JOB)" source="{input_of(t)}"']
            lines += [f"RETRY {t.name} {self.retries}"]
        lines += [f"PARENT {' '.join(t.parents)} CHILD {t.name}" for t in self.tasks if t.parents]
        (self.dir / self.dag).write_text("\n".join(lines) + "\n")
        self.pool.give(self.dir)

    def submit(self) -> int:
        command: list[object] = ["condor_submit_dag", "-notification", "never", self.dag]
        if self.tools:
            command[:1] = [self.tools / "condor_submit_dag", "-dagman", self.tools / "condor_dagman"]
        return int(re.findall(r"submitted to cluster (\d+)", self.pool.run(*command, cwd=self.dir))[0])

    # Running it

    def note(self, action: str) -> None:
        self.actions.append({"time": stamp(time.time()), "action": action})

    def text(self, suffix: str) -> str:
        path = self.dir / (self.dag + suffix)
        return path.read_text(errors="replace") if path.exists() else ""

    def execute(self) -> None:
        """Submits the DAG, plays its user until DAGMan exits, and notes the outcome."""
        start, held_at, removed, fixed = time.time(), 0.0, False, False
        cluster = self.submit()
        while len(exits := re.findall(r"EXITING WITH STATUS (\d+)", self.text(".dagman.out"))) \
                <= len(self.executions):
            time.sleep(0.5)
            now, attempts, remove = time.time(), read_ledger(self.ledger), ""
            if self.trigger is not None and len(attempts) >= self.trigger:
                self.trigger = None
                if self.fault:
                    self.fault["active"], self.onset = True, now
                    self.save_plan()
                else:
                    remove = "user removed the workflow"
            if self.scenario.startswith("held") and not held_at and "\n012 (" in self.text(".nodes.log"):
                held_at = now
            if held_at and self.variant == "fixed" and now - held_at > 15:
                if not fixed:
                    self.repair()
                fixed, held_at = True, now
                # Repeated, as a job keeps its old MemoryUsage and can be held again on starting.
                self.pool.run("condor_release", "-constraint", f"DAGManJobId == {cluster}", check=False)
            if held_at and not fixed and not self.removes_held and now - held_at > 100:
                remove = "user removed the stalled workflow"
            if now - start > self.args.timeout:
                remove = "recorder timed out"
            if remove and not removed:
                self.note(remove)
                self.pool.run("condor_rm", cluster, check=False)
                removed = True
            if now - start > self.args.timeout + 60:
                raise RuntimeError(f"DAGMan (cluster {cluster}) never exited")
        end, status = time.time(), int(exits[-1])
        while self.pool.run("condor_q", cluster, "-af", "ClusterId").strip():
            time.sleep(1)
        outcome = "success" if status == 0 else "removed" if removed else "failure"
        self.executions.append({"start": stamp(start), "end": stamp(end), "seconds": round(end - start),
                                "dagman_exit": status, "outcome": outcome})

    def record(self) -> None:
        if self.dir.exists():
            raise RuntimeError(f"{self.dir} exists; use another --work or --first")
        self.choose_faults()
        self.data.mkdir(parents=True, exist_ok=True)
        for task in self.tasks:
            if not task.parents:
                (self.data / input_of(task)).write_text("raw\n")
        self.ledger.write_text("")
        os.chown(self.ledger, self.pool.uid, -1)
        self.save_plan()
        self.write_workflow()
        for task in self.missing:
            (self.data / input_of(task)).unlink()
        if self.missing or self.fault and self.fault["active"]:
            self.onset = time.time()
        self.execute()
        if self.scenario == "rescued":
            for left in reversed(range(int(self.variant or 1))):
                time.sleep(5)
                if not left:
                    self.repair()
                self.note("resubmitted from the rescue DAG")
                self.execute()
        self.keep()

    # Keeping it

    def wanted(self, path: Path) -> bool:
        return True

    def keep(self) -> None:
        target = self.args.out / "runs" / self.name
        for path in self.dir.rglob("*"):
            if path.is_file() and not path.is_symlink() and self.wanted(path):
                copy = target / path.relative_to(self.dir)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, copy)
        attempts, fault = read_ledger(self.ledger), self.fault or {}
        hits = [a["start"] for a in attempts if a["cause"] == "fault"]
        if self.scenario == "burst" and hits:
            self.fault_end = max(hits)
        truth = {
            "name": self.name, "seed": self.seed, "engine": self.engine, "shape": self.shape,
            "layout": self.layout, "dag_file": self.dag, "tasks": len(self.tasks), "retries": self.retries,
            "pool_version": self.pool.version,
            "dagman_version": re.findall(r"\$CondorVersion: (\S+)", self.text(".dagman.out"))[0],
            "time_zone": self.pool.zone, "scenario": self.scenario, "variant": self.variant or None,
            "bad_hosts": fault.get("hosts", []),
            "bad_transformations": fault.get("transformations", sorted({t.app for t in self.missing})),
            "bad_tasks": fault.get("tasks", [t.name for t in self.missing]),
            "fault_onset": stamp(self.onset), "first_fault_hit": stamp(min(hits, default=None)),
            "fault_end": stamp(self.fault_end), "outcome": self.executions[-1]["outcome"],
            "executions": self.executions, "actions": self.actions,
            "rules": [{k: v for k, v in r.items() if k != "active"} for r in self.rules],
            "attempts_started": len(attempts), "fault_hits": len(hits),
            "injected": [dict(a, start=stamp(a["start"])) for a in attempts if a["error"]],
        }
        (self.args.out / "truth").mkdir(exist_ok=True)
        (self.args.out / "truth" / f"{self.name}.json").write_text(json.dumps(truth, indent=1) + "\n")


def read_ledger(path: Path) -> list[Record]:
    with open(path) as f:
        return [json.loads(line) for line in f if line.endswith("\n")]


def stamp(seconds: float | None) -> str | None:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds)) if seconds else None


def install_apps(work: Path) -> None:
    for folder in ("apps", "plans"):
        (work / folder).mkdir(parents=True, exist_ok=True)
    for app in SECONDS:  # replaced in one step, as another recorder may be running
        draft = work / "apps" / f".{os.getpid()}"
        shutil.copyfile(HERE / "job.py", draft)
        draft.chmod(0o755)
        draft.replace(work / "apps" / app)

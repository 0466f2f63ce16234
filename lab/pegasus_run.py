"""One workflow with injected faults, planned by Pegasus."""
import argparse
import collections
import json
import re
from pathlib import Path

from condor import Pool
from dagman_run import REMOVE_HELD, Record, Run
from shapes import Task, input_of


class PegasusRun(Run):
    """The same workflow, planned by pegasus-plan and run under Kickstart."""

    engine = "pegasus"
    LAYOUTS = ("sharedfs", "condorio", "clustered", "hierarchical")
    KEPT = re.compile(r"braindump\.yml|jobstate\.log|.*\.(dag|sub|static\.bp|metrics|rescue\d+|"
                      r"(out|err|pre\.log)(\.\d+)?)|.*\.dag\.(nodes|dagman)\.log|.*-0\.log|merge_.*\.in")

    def __init__(self, args: argparse.Namespace, pool: Pool, number: int, scenario: str) -> None:
        super().__init__(args, pool, number, scenario)
        self.layout, self.removes_held, self.tools = self.args.pegasus, True, None
        self.dag = f"{self.shape}-0.dag"
        self.source: Path = self.args.work / "source" / self.name

    def abstract(self, name: str, tasks: list[Task]) -> Record:
        used = {p for t in tasks for p in t.parents}

        def job(t: Task) -> Record:
            inputs = [f"{p}.dat" for p in t.parents] or [input_of(t)]
            uses: list[Record] = [{"lfn": lfn, "type": "input"} for lfn in inputs]
            uses += [{"lfn": f"{t.name}.dat", "type": "output", "stageOut": t.name not in used,
                      "registerReplica": False}]
            return {"type": "job", "name": t.app, "id": t.name.split("_")[1], "uses": uses,
                    "arguments": ["-i", uses[0]["lfn"], "-o", f"{t.name}.dat"]}

        edges = [{"id": t.name.split("_")[1], "children": [c.name.split("_")[1] for c in tasks if t.name in c.parents]}
                 for t in tasks]
        return {"pegasus": "5.0", "name": name, "jobs": [job(t) for t in tasks],
                "jobDependencies": [e for e in edges if e["children"]]}

    def write_workflow(self) -> None:
        self.source.mkdir(parents=True)

        def write(name: str, content: Record) -> None:  # JSON is YAML
            (self.source / name).write_text(json.dumps(content, indent=1))

        def folder(kind: str, name: str) -> Record:
            path = self.source / name
            return {"type": kind, "path": str(path), "fileServers": [{"url": f"file://{path}", "operation": "all"}]}

        files = {input_of(t): self.data / input_of(t) for t in self.tasks if not t.parents}
        if self.layout == "hierarchical":  # one sub-workflow for each independent part
            parts: dict[str, list[Task]] = collections.defaultdict(list)
            part_of: dict[str, str] = {}
            for t in self.tasks:
                part_of[t.name] = part_of[t.parents[0]] if t.parents else f"part{len(parts) + 1}"
                parts[part_of[t.name]].append(t)
            if any(part_of[p] != part_of[t.name] for t in self.tasks for p in t.parents):
                raise ValueError("hierarchical needs --shape broadband")
            for name, tasks in parts.items():
                write(f"{name}.yml", self.abstract(name, tasks))
                files[f"{name}.yml"] = self.source / f"{name}.yml"
            write("workflow.yml", {"pegasus": "5.0", "name": self.shape, "jobs": [
                {"type": "pegasusWorkflow", "file": f"{name}.yml", "id": name, "arguments": [],
                 "uses": [{"lfn": f"{name}.yml", "type": "input"}],
                 "profiles": {"dagman": {"retry": 0}}} for name in parts]})
        else:
            write("workflow.yml", self.abstract(self.shape, self.tasks))
        write("replicas.yml", {"pegasus": "5.0", "replicas": [
            {"lfn": lfn, "pfns": [{"site": "local", "pfn": f"file://{path}"}]} for lfn, path in files.items()]})
        write("transformations.yml", {"pegasus": "5.0", "transformations": [
            {"name": app, "profiles": {"pegasus": {"clusters.size": 3}},
             "sites": [{"name": "condorpool", "pfn": f"{self.args.work}/apps/{app}", "type": "installed"}]}
            for app in sorted({t.app for t in self.tasks})]})
        home = str(Path(self.pool.run("sh", "-c", "command -v pegasus-plan").strip()).parents[1])
        shared = self.layout != "condorio"
        write("sites.yml", {"pegasus": "5.0", "sites": [
            {"name": "local", "directories": [folder("sharedScratch", "staging"), folder("localStorage", "outputs")]},
            {"name": "condorpool", "directories": [folder("sharedScratch", "scratch")] if shared else [],
             "profiles": {"env": {"PEGASUS_HOME": home},
                          "pegasus": {"style": "condor", "auxillary.local": str(shared).lower()},
                          "condor": {"universe": "vanilla", "request_memory": 100,
                                     "periodic_remove": REMOVE_HELD}}}]})
        (self.source / "pegasus.properties").write_text("".join(f"{k} = {v}\n" for k, v in {
            "pegasus.catalog.site.file": self.source / "sites.yml",
            "pegasus.catalog.replica.file": self.source / "replicas.yml",
            "pegasus.catalog.transformation.file": self.source / "transformations.yml",
            "pegasus.data.configuration": "sharedfs" if shared else "condorio",
            "pegasus.transfer.worker.package": "false",
            "pegasus.transfer.worker.package.autodownload": "false",
            "pegasus.integrity.checking": "none",
            "pegasus.monitord.events": "false",
            "dagman.retry": self.retries,
        }.items()))
        self.dir.mkdir()
        self.pool.give(self.source)
        self.pool.give(self.dir)
        self.pool.run("pegasus-plan", "--conf", "pegasus.properties", "--dir", self.args.work,
                      "--relative-dir", self.name, "--sites", "condorpool", "--output-sites", "local",
                      "--cleanup", "leaf", *(["--cluster", "horizontal"] * (self.layout == "clustered")),
                      "workflow.yml", cwd=self.source)

    def submit(self) -> int:
        self.pool.run("pegasus-run", self.dir)
        return int(re.findall(r"(?m)^000 \((\d+)", self.text(".dagman.log"))[-1])

    def wanted(self, path: Path) -> bool:
        return bool(self.KEPT.fullmatch(path.name))

"""Runs commands on a pool that ./pool has started."""
import os
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent


class Pool:
    def __init__(self, folder: Path) -> None:
        self.prefix = [str(HERE / "pool"), "run", str(folder)]
        self.uid = int(self.run("id", "-u"))
        self.zone = self.run("printenv", "TZ").strip()
        self.hosts = sorted(set(self.run("condor_status", "-af", "Machine").split()))
        self.version = self.run("condor_version").split()[1]

    def run(self, *command: object, cwd: Path = Path("/"), check: bool = True) -> str:
        done = subprocess.run(self.prefix + [str(c) for c in command], cwd=cwd, text=True,
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        if check and done.returncode:
            raise RuntimeError(f"{command[0]} exited {done.returncode}: {done.stdout}")
        return done.stdout

    def give(self, top: Path) -> None:
        for path in [top, *top.rglob("*")]:
            os.chown(path, self.uid, -1, follow_symlinks=False)

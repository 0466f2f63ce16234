"""The shapes of three well-known scientific workflows, at any size."""
from collections.abc import Callable
from typing import NamedTuple, Protocol


class Task(NamedTuple):
    name: str
    app: str
    parents: tuple[str, ...]


class Add(Protocol):
    """Adds a task and returns its name."""

    def __call__(self, app: str, *parents: str) -> str: ...


# Typical seconds of each transformation.
SECONDS: dict[str, float] = {
    "mProject": 4.5, "mDiffFit": 1.5, "mConcatFit": 2, "mBgModel": 4, "mBackground": 2,
    "mImgtbl": 1.2, "mAdd": 4, "mViewer": 2,
    "fastqSplit": 2, "filterContams": 2, "sol2sanger": 1.2, "fastq2bfq": 1.5, "map": 5,
    "mapMerge": 3, "maqIndex": 2, "pileup": 3,
    "ruptureGen": 3, "lowFreqSynth": 5, "highFreqSynth": 3, "mergeSeis": 1.3,
    "siteResponse": 2, "rspectra": 1.3, "goodnessOfFit": 3,
}


# Each shape takes a rough number of tasks.

def montage(add: Add, size: int) -> None:
    n = (size - 5) // 4
    images = [add("mProject") for _ in range(n)]
    fits = [add("mDiffFit", images[i], images[(i + d) % n]) for i in range(n) for d in (1, 2)]
    model = add("mBgModel", add("mConcatFit", *fits))
    corrected = [add("mBackground", image, model) for image in images]
    add("mViewer", add("mAdd", add("mImgtbl", *corrected)))


def epigenome(add: Add, size: int) -> None:
    lanes = 2 if size < 80 else 3
    merged = []
    for _ in range(lanes):
        split = add("fastqSplit")
        maps = [add("map", add("fastq2bfq", add("sol2sanger", add("filterContams", split))))
                for _ in range((size - 3 - 2 * lanes) // (4 * lanes))]
        merged.append(add("mapMerge", *maps))
    add("pileup", add("maqIndex", add("mapMerge", *merged)))


def broadband(add: Add, size: int) -> None:
    sources = 2 if size < 70 else 4
    for _ in range(sources):
        rupture = add("ruptureGen")
        spectra = []
        for _ in range((size // sources - 2) // 5):
            both = add("mergeSeis", add("lowFreqSynth", rupture), add("highFreqSynth", rupture))
            spectra.append(add("rspectra", add("siteResponse", both)))
        add("goodnessOfFit", *spectra)


SHAPES: dict[str, Callable[[Add, int], None]] = {f.__name__: f for f in (montage, epigenome, broadband)}


def make_tasks(shape: str, size: int) -> list[Task]:
    tasks: list[Task] = []

    def add(app: str, *parents: str) -> str:
        tasks.append(Task(f"{app}_ID{len(tasks) + 1:07d}", app, parents))
        return tasks[-1].name

    SHAPES[shape](add, size)
    return tasks


def input_of(task: Task) -> str:
    return f"{task.parents[0]}.dat" if task.parents else f"{task.name}.raw"

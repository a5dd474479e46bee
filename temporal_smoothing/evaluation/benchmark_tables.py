"""The benchmark's timings as tables."""

from collections.abc import Iterator, Mapping
from statistics import geometric_mean

from rich.box import SIMPLE_HEAD
from rich.table import Column, Table

from temporal_smoothing.evaluation.benchmark import COPY, FLOW_AVERAGE, SMOOTHER
from temporal_smoothing.evaluation.stopwatch import Timing


def timing_tables(timings: Mapping[str, Mapping[str, Timing]]) -> Iterator[Table]:
    """`timings` is by workload, then by job."""
    table = _table("Milliseconds a frame", "mean", "slowest", "CPU", "flow\naverage", "its\nCPU")
    table.add_column("speed-\nup", justify="right")
    table.add_column("copy", justify="right")
    for workload, jobs in timings.items():
        ours, average = jobs[SMOOTHER], jobs[FLOW_AVERAGE]
        times = _texts(ours.mean, ours.slowest, ours.cpu, average.mean, average.cpu)
        table.add_row(
            workload, *times, f"x{average.mean / ours.mean:.2f}", f"{jobs[COPY].mean:.2f}"
        )
    mean = geometric_mean(
        jobs[FLOW_AVERAGE].mean / jobs[SMOOTHER].mean for jobs in timings.values()
    )
    table.caption = f"Geometric mean of the speed-ups: x{mean:.2f}"
    yield table

    smoothers = {workload: jobs[SMOOTHER].stages for workload, jobs in timings.items()}
    names = dict.fromkeys(name for stages in smoothers.values() for name in stages)
    order = sorted(names, key=lambda name: name == "other")
    table = _table("By stage", *order)
    for workload, stages in smoothers.items():
        table.add_row(workload, *_texts(*map(stages.get, order)))
    yield table

    for workload, jobs in timings.items():
        if features := [name for name in jobs if name not in (SMOOTHER, FLOW_AVERAGE, COPY)]:
            table = _table(f"Features at {workload}", "mean", "slowest", "CPU")
            for name in features:
                table.add_row(name, *_texts(jobs[name].mean, jobs[name].slowest, jobs[name].cpu))
            yield table


def _table(title: str, *headers: str) -> Table:
    columns = (Column(header, justify="right") for header in headers)
    return Table(
        Column(title, no_wrap=True),
        *columns,
        box=SIMPLE_HEAD,
        padding=(0, 0, 0, 1),
        pad_edge=False,
        show_edge=False,
        caption_justify="left",
    )


def _texts(*milliseconds: float | None) -> list[str]:
    return ["-" if each is None else f"{each:.{1 + (each < 10)}f}" for each in milliseconds]

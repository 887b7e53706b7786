#!/usr/bin/env python3
"""Times every feature as a whole process: on a small input, a large one, and ten times the large one.

    cargo build --release --bins --examples && benches/all.py [--only 'apply|undo'] [--seed 2]

The inputs come from the seed, and every run's result is checked. A cell gives the median time, the median CPU
time and the peak memory. Growth is that of CPU time and memory from the large input to the largest.
The exit status is 1 if a result was wrong, or if a cost of ap grew faster than its input.
"""

import argparse
import os
import re
import shutil
import statistics
import sys
import time
from dataclasses import dataclass

import works_edits
import works_patch
import works_prepare
import works_project
import works_servers
from harness import Run, located, print_heading, print_row, temporary_home
from work import Bench, Trial, Work

# Ten times the input may cost this much more, since it no longer fits in the processor's caches.
MAX_GROWTH = 20
LIMIT_SECONDS = 20
MAX_RUNS = 9


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mib: float

    def __str__(self) -> str:
        return f"{milliseconds(self.seconds)} / {milliseconds(self.cpu_seconds)} / {self.peak_mib:.0f}"


class Failed(Exception):
    pass


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:,.{1 if seconds < 0.1 else 0}f}"


def checked_run(bench: Bench, trial: Trial, *, peak: bool) -> Run:
    trial.reset()
    run = bench.home.measure(trial.command, trial.folder, peak=peak, talk=trial.talk, limit=LIMIT_SECONDS)
    if run.seconds >= LIMIT_SECONDS:
        raise Failed(f"over {LIMIT_SECONDS} s")
    if run.status != trial.status or not trial.is_right(run):
        print(f"exit status {run.status}:\n{run.stdout[:600]}\n{run.stderr[:600]}", file=sys.stderr)
        raise Failed("wrong result")
    run.seconds = trial.seconds(run)
    return run


def cost_of(bench: Bench, trial: Trial, patience: float) -> Cost:
    """The first run gives the memory and warms the caches. Its time counts only if there is none for a second."""
    deadline = time.perf_counter() + patience
    runs = [checked_run(bench, trial, peak=True)]
    while len(runs) <= MAX_RUNS and (time.perf_counter() < deadline or len(runs) == 1 and runs[0].seconds < patience):
        runs.append(checked_run(bench, trial, peak=False))
    timed = runs[1:] or runs
    seconds, cpu_seconds = [it.seconds for it in timed], [it.cpu_seconds for it in timed]
    return Cost(statistics.median(seconds), statistics.median(cpu_seconds), runs[0].peak_mib)


def report(bench: Bench, work: Work, patience: float) -> bool:
    """Prints the work's row, and tells whether all is well with it."""
    sizes = [size for size in work.scale.sizes() if size]
    costs: list[Cost] = []
    verdict, is_well = "", True
    try:
        for size in sizes:
            costs.append(cost_of(bench, work.make(bench, size), patience))
    except Failed as failure:
        verdict, is_well = f"**{failure}**", False
    if len(costs) == 3:
        growth = costs[2].cpu_seconds / costs[1].cpu_seconds, costs[2].peak_mib / costs[1].peak_mib
        verdict = "{:.1f}x / {:.1f}x".format(*growth)
        if max(growth) > MAX_GROWTH:
            verdict, is_well = f"**{verdict}: faster than the input**", work.needs not in (None, bench.library)
    size_cell = f"{' / '.join(f'{size:,}' for size in sizes)} {work.scale.unit}"
    print_row([work.name, size_cell, *costs, *[""] * (3 - len(costs)), verdict])
    return is_well


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--ap", default="target/release/ap", type=located)
    parser.add_argument("--library", default="target/release/examples/apply", type=os.path.abspath)
    parser.add_argument("--only", default="", type=re.compile, help="a regular expression for the names of works")
    parser.add_argument("--seed", default=1, type=int)
    parser.add_argument("--patience", default=0.25, type=float, help="the seconds to spend on repeating each cell")
    options = parser.parse_args()
    works = [*works_patch.works(options.library), *works_project.works(), *works_servers.works()]
    works += [*works_edits.works(options.library), *works_prepare.works()]
    works = [work for work in works if options.only.search(work.name)]
    if not works:
        parser.error("--only matches no work")

    is_well = True
    with temporary_home() as home:
        bench = Bench(home, options.ap, options.library, options.seed)
        print_heading("work", "sizes", "small: ms / CPU ms / MiB", "large", "ten times large", "growth: CPU / memory")
        for work in works:
            if work.needs and not shutil.which(work.needs):
                print(f"{work.name}: skipped, since there is no program {work.needs}", file=sys.stderr)
            else:
                is_well &= report(bench, work, options.patience)
    sys.exit(0 if is_well else 1)


if __name__ == "__main__":
    main()

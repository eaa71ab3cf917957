"""Follow Snakemake's log, to say how long is left and to close with a message."""

import logging
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from statistics import fmean
from typing import Any

from snakemake_interface_logger_plugins.common import LogEvent

UNMEASURED = 2.0  # seconds for a job of a rule that has finished none


def seconds_left(
    waiting: Counter[str], running: list[tuple[str, float]], finished: dict[str, list[float]]
) -> float:
    """The work left, at each rule's mean time so far, shared among as many jobs as are running."""
    means = defaultdict(lambda: UNMEASURED, {rule: fmean(s) for rule, s in finished.items()})
    work = sum(means[rule] * count for rule, count in waiting.items())
    work += sum(max(means[rule] - spent, 0) for rule, spent in running)
    return work / (len(running) + 1)  # the job that has just ended leaves its place to another


class Progress(logging.Handler):
    """Adds a line to each of Snakemake's reports of progress."""

    def __init__(self, say: Callable[[str], object], closing: Callable[[], str]) -> None:
        super().__init__()
        self.say, self.closing = say, closing
        self.waiting: Counter[str] = Counter()
        self.running: dict[int, tuple[str, float]] = {}
        self.finished: dict[str, list[float]] = defaultdict(list)

    def emit(self, record: Any) -> None:
        event, now = getattr(record, "event", None), time.monotonic()
        if event == LogEvent.RUN_INFO:
            self.waiting = Counter({r: n for r, n in record.stats.items() if r != "total"})
        elif event == LogEvent.JOB_INFO:
            self.waiting -= Counter([record.rule_name])
            self.running[record.jobid] = record.rule_name, now
        elif event == LogEvent.JOB_FINISHED and record.job_id in self.running:
            rule, start = self.running.pop(record.job_id)
            self.finished[rule].append(now - start)
        elif event == LogEvent.PROGRESS and record.done < record.total:
            running = [(rule, now - start) for rule, start in self.running.values()]
            left = seconds_left(self.waiting, running, self.finished)
            self.say(f"About {left / 60:.0f} min left" if left > 90 else f"About {left:.0f} s left")
        elif event == LogEvent.PROGRESS and (message := self.closing()):
            self.say(message)

"""Times operators on a GPU with events, which every build has: Windows wheels have no profiler.

Watching operators slows the host, and a GPU that has run dry would count the wait for each launch
as work. So a kernel that only spins holds the GPU back, and the host stays ahead:

    GPU:  | spin | operator | a kernel that torch does not see | operator | spin |
                 ^ start    ^ end                              ^ start    ^ end  ^ resume

With the queue never empty, the time between two operators is work as well.
"""

from __future__ import annotations

import functools
import statistics
import time
from typing import Any

import torch

_SPIN_SECONDS = 0.002
_LEAST_LEAD_SECONDS = 0.0007
_DEEP_QUEUE = 128  # operators; a GPU that is this far behind needs no holding back
_TRIAL_CYCLES = 100_000
_TERMS_PER_CYCLE = 512  # of a sum, on a fast GPU; calibration makes up for the rest


def _spin(device: torch.device, cycles: int) -> None:
    # torch's own spin waits for clock64() to pass a mark. Where HIP reads that from RDNA2's 20-bit
    # counter, it never may. A sum of one repeated number needs no memory, and always ends.
    torch.empty(1, device=device, dtype=torch.float32).expand(cycles * _TERMS_PER_CYCLE).sum()


def _mark(stream: Any) -> Any:
    event = torch.cuda.Event(enable_timing=True)
    event.record(stream)
    return event


def _between(first: Any, second: Any) -> float:
    return float(first.elapsed_time(second)) / 1000


@functools.cache
def _calibrate(index: int) -> tuple[int, float]:
    """The cycles of one spin, and the seconds that a pair of events shows around nothing."""
    stream = torch.cuda.current_stream(index)
    marks = []
    for _ in range(4):
        _spin(stream.device, _TRIAL_CYCLES)
        marks.append(_mark(stream))
    stream.synchronize()
    trial = min(map(_between, marks, marks[1:]))
    cycles = int(_TRIAL_CYCLES * _SPIN_SECONDS / max(trial, 2e-5))
    _spin(stream.device, cycles)
    marks = [_mark(stream) for _ in range(17)]
    stream.synchronize()
    return cycles, statistics.median(map(_between, marks, marks[1:]))


class Timeline:
    """Call `start` and `end` around each operator, and then `finish`."""

    def __init__(self, device: torch.device) -> None:
        self._stream = torch.cuda.current_stream(device)
        self._cycles, self._event_seconds = _calibrate(device.index)
        self._spans: list[tuple[Any, Any]] = []
        self._gaps: list[tuple[Any, Any]] = []
        self._busy_until = 0.0
        self._last: Any = None
        self._start: Any = None
        self._current = self._stream
        self._stay_ahead()

    def _stay_ahead(self) -> None:
        now = time.perf_counter()
        if self._busy_until - now >= _LEAST_LEAD_SECONDS:
            return
        if len(self._spans) >= _DEEP_QUEUE and not self._spans[-_DEEP_QUEUE][1].query():
            return
        with torch.cuda.stream(self._stream):
            _spin(self._stream.device, self._cycles)
        self._busy_until = max(self._busy_until, now) + _SPIN_SECONDS
        self._last = _mark(self._stream)

    def _close_gap(self) -> Any:
        """Returns the mark that ends the gap, or None if the GPU may have waited in it."""
        mark = _mark(self._stream)
        if self._last.query():
            return None
        self._gaps.append((self._last, mark))
        return mark

    def start(self) -> None:
        self._current = torch.cuda.current_stream(self._stream.device)
        self._start = self._close_gap() if self._current == self._stream else _mark(self._current)
        if self._start is None:
            self._busy_until = 0.0
            self._stay_ahead()
            self._start = _mark(self._stream)

    def end(self) -> None:
        self._spans.append((self._start, _mark(self._current)))
        if self._current == self._stream:
            self._last = self._spans[-1][1]
            self._stay_ahead()

    def finish(self) -> tuple[list[float], float]:
        """Each operator's seconds, and the seconds of the work between them."""
        self._close_gap()
        torch.cuda.synchronize(self._stream.device)
        spans = [max(_between(*span) - self._event_seconds, 0.0) for span in self._spans]
        gaps = [_between(*gap) - self._event_seconds for gap in self._gaps]
        return spans, sum(gap for gap in gaps if gap > self._event_seconds)

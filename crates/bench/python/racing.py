"""Times a call beside a peer's, in turns, on inputs that change."""

import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

ROUNDS = 7


@dataclass
class Race:
    target: float
    # The keywords of each call of a turn.
    inputs: Sequence[Mapping[str, Any]]
    ours: Callable[..., Any]
    peer: Callable[..., Any]
    # Given both results, whether they agree.
    agree: Callable[[Any, Any], bool] | None = None


def seconds_of(call: Callable[..., Any], inputs: Sequence[Mapping[str, Any]]) -> float:
    start = time.perf_counter()
    for each in inputs:
        call(**each)
    return (time.perf_counter() - start) / len(inputs)


def report(workloads: Mapping[str, Callable[[], Race]], wanted: Sequence[str]) -> None:
    """Prints a row for each workload that starts with a wanted name, or for all."""
    print("| workload | pixgraph, ms | the peer, ms | speed | target |\n" + "| --- " * 5 + "|")
    for name in (name for name in workloads if name.startswith(tuple(wanted) or "")):
        race = workloads[name]()
        for inputs in race.inputs:
            results = race.ours(**inputs), race.peer(**inputs)
            if race.agree and not race.agree(*results):
                raise SystemExit(f"in `{name}`, the results differ")
        rounds = [
            [seconds_of(it, race.inputs) for it in (race.ours, race.peer)] for _ in range(ROUNDS)
        ]
        ours, theirs = (1e3 * statistics.median(column) for column in zip(*rounds, strict=True))
        speed = statistics.median(theirs / ours for ours, theirs in rounds)
        print(f"| `{name}` | {ours:.3g} | {theirs:.3g} | {speed:.2f} | {race.target} |", flush=True)

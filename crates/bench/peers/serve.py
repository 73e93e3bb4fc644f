"""Runs one library for the benchmark: a line of JSON in, a line of JSON out.

`serve.py NAME` serves the module `NAME_peer`, whose `forms(task)` yields each `Form` of a workload.
"""

import importlib
import json
import os
import sys
import time
import traceback
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from protocol import Form

# The processor time that a process may use in one look, and still count as idle.
IDLE_SECONDS = 0.0002
LOOK_SECONDS = 0.002
MAX_LOOKS = 250


def settle() -> None:
    """Waits until the library's threads stop spinning, so that the next turn has the cores."""
    for _ in range(MAX_LOOKS):
        before = time.process_time()
        time.sleep(LOOK_SECONDS)
        if time.process_time() - before < IDLE_SECONDS:
            return


class Server:
    """A library, and the forms of the last workload that it opened.

    It imports late, so that a missing package is a skip and not a crash.
    """

    def __init__(self, library: str) -> None:
        self.library = library
        self.forms: list[Form] = []

    def open(self, inputs: list[str], folder: str, **task: Any) -> list[dict[str, Any]]:
        """Gets each form ready, and runs it once."""
        import numpy as np

        from protocol import Task, aligned_like

        self.forms = []
        module = importlib.import_module(f"{self.library}_peer")
        frames = [aligned_like(np.load(path)) for path in inputs]
        replies = []
        start = time.perf_counter()
        for form in module.forms(Task(frames=frames, folder=Path(folder), **task)):
            form.run()
            seconds = time.perf_counter() - start
            replies.append(self.describe(form, Path(folder)) | {"compile_seconds": seconds})
            self.forms.append(form)
            start = time.perf_counter()
        return replies

    def describe(self, form: "Form", folder: Path) -> dict[str, Any]:
        """A form and its results, with the images in files."""
        import numpy as np

        from protocol import Items

        images, lists = {}, {}
        for name, result in form.results().items():
            if isinstance(result, Items):
                lists[name] = {"columns": result.columns, "rows": result.rows.tolist()}
            else:
                images[name] = str(folder / f"{os.getpid()}-{len(self.forms)}-{name}.npy")
                # As rows, since a planar result has more columns than a file may have channels.
                np.save(images[name], result.reshape(len(result), -1))
        return {
            "name": form.name,
            "leeway": asdict(form.leeway),
            "images": images,
            "lists": lists,
        }

    def time(self, form: int, runs: int) -> list[float]:
        """The seconds of each of some runs."""
        run, clock = self.forms[form].run, time.perf_counter
        seconds = []
        for _ in range(runs):
            start = clock()
            run()
            seconds.append(clock() - start)
        return [each * self.forms[form].parts for each in seconds]

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        """The reply to one request, whatever happens."""
        try:
            from protocol import Skip

            try:
                if "open" in request:
                    return {"done": self.open(**request["open"])}
                return {"done": self.time(**request["time"])}
            except Skip as reason:
                return {"skip": str(reason)}
        except ModuleNotFoundError as missing:
            return {"skip": f"{sys.executable} has no `{missing.name}`"}
        except Exception as error:  # noqa: BLE001 - any fault of a peer is reported, and ends nothing
            traceback.print_exc()
            return {"error": f"{type(error).__name__}: {str(error).strip():.300}"}


def main() -> None:
    """Answers requests until there are no more."""
    # Whatever a library prints must not get among the replies.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    server = Server(sys.argv[1])
    for line in sys.stdin:
        reply = server.answer(json.loads(line))
        settle()
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()

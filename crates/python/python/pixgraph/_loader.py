"""Batches for a training loop."""

from collections.abc import Generator, Iterable, Iterator, Mapping, Sized
from itertools import islice
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import Named, Params, by_name, natural, request
from ._errors import InputError
from ._pipeline import Pipeline


class Batch(dict[str, Any]):
    """The results of some items by name, as `Pipeline.run` gives those of a batch."""

    #: The position of each item in the data, as int64.
    indices: NDArray[np.int64]

    def __init__(self, _results: Mapping[str, Any]) -> None:
        super().__init__(_results)


class Loader:
    """Decodes and augments items on threads, ahead of the loop that takes their batches.

    Each pass over it is the next epoch. An item's bytes depend only on `seed`, the epoch and its
    index. With a pipeline on `cuda`, images come as a `DeviceArray`, and else as NumPy arrays.
    Leaving the loop stops the threads.

    Args:
        items: A sequence, or any other iterable. An item is a path, the bytes of a file or an
            array; or a mapping with data for each input, and with any parameters of its own.
        shuffle: Gives each epoch a random order. It needs a sequence.
        rank, world_size: This process, and how many share the data. Each is given all items and the
            same seed, and gets equally many, so a few items of the last batch may come twice.
        drop_last: Leaves out a last batch that would not be full.
        skip_broken: Leaves out an item whose file cannot be read, with a warning, and adds its index
            to `skipped`. Its batch is shorter, and with several ranks may even be empty.
        prefetch: How many batches may be in the making, or waiting.
        params, outputs: As in `Pipeline.run`, with one value for all items.
    """

    def __init__(
        self,
        pipeline: Pipeline,
        items: Iterable[Any],
        batch_size: int = 1,
        *,
        shuffle: bool = False,
        seed: int = 0,
        rank: int = 0,
        world_size: int = 1,
        drop_last: bool = False,
        skip_broken: bool = False,
        prefetch: int = 3,
        params: Params | None = None,
        outputs: Iterable[str] | None = None,
    ) -> None:
        if not isinstance(pipeline, Pipeline):
            raise InputError(f"{pipeline!r:.60} is no `Pipeline`; use `pixgraph.load` for a file")
        if isinstance(items, str | bytes | PathLike | Mapping | set | frozenset):
            raise InputError(
                f"the items are a {type(items).__name__}, but must have an order, as a list of paths "
                "or of mappings has; for a folder, give such as `sorted(folder.glob('*/*.jpg'))`"
            )
        numbers = {
            "batch_size": batch_size,
            "seed": seed,
            "rank": rank,
            "world_size": world_size,
            "prefetch": prefetch,
        }
        _, given, wanted = request({}, params, outputs)
        settings = {name: natural(name, number) for name, number in numbers.items()} | {
            "shuffle": bool(shuffle),
            "drop_last": bool(drop_last),
            "skip_broken": bool(skip_broken),
            "params": list((given or {}).items()),
            "outputs": wanted,
            "is_on_cuda": pipeline._device.strip().lower().startswith("cuda"),
        }
        self._items: Any = items
        self._native = _native.Loader(pipeline._native, settings, self._length())
        self._inputs = pipeline._inputs
        self._group_size, self._drop_last = int(batch_size) * int(world_size), drop_last
        # Where the next pass starts, and where the batches that have been taken end.
        self._start = self._position = (0, 0)
        #: The indices of the items that the latest pass has left out.
        self.skipped: list[int] = []

    def _length(self) -> int | None:
        is_sequence = isinstance(self._items, Sized) and hasattr(self._items, "__getitem__")
        return len(self._items) if is_sequence else None

    def __len__(self) -> int:
        """The number of batches in a whole epoch, if the items are a sequence."""
        full, rest = divmod(len(self._items), self._group_size)
        return full + (rest > 0 and not self._drop_last)

    @property
    def epoch(self) -> int:
        """The number of the next pass, from 0. Setting it starts that epoch from its beginning."""
        return self._start[0]

    @epoch.setter
    def epoch(self, epoch: int) -> None:
        self.load_state_dict({"epoch": epoch, "items": 0})

    def state_dict(self) -> dict[str, int]:
        """The position after the latest batch that was taken. It is the same on every rank."""
        return {"epoch": self._position[0], "items": self._position[1]}

    def load_state_dict(self, state: Mapping[str, int]) -> None:
        """Make the next pass go on from a position. The batch size and the ranks may differ now."""
        epoch, items = (natural(name, state.get(name)) for name in ("epoch", "items"))
        self._start = self._position = (epoch, items)

    def __iter__(self) -> Iterator[Batch]:
        (epoch, first), length = self._start, self._length()
        threads, indices = self._native.begin(epoch, first, length)
        self._start, self._position, self.skipped = (epoch + 1, 0), self._start, []
        order: Iterator[Any] = (
            islice(enumerate(self._items), first, None)
            if length is None
            else ((int(index), None) for index in np.frombuffer(indices, np.uint64)[first:])
        )
        return self._batches(threads, order, length is not None)

    def _batches(
        self, threads: _native.Epoch, order: Iterator[Any], is_sequence: bool
    ) -> Generator[Batch, None, None]:
        skipped, end = self.skipped, self._start
        failure: Exception | None = None
        try:
            while True:
                try:
                    while failure is None and threads.has_room():
                        self._submit(threads, order, is_sequence)
                except Exception as error:  # noqa: BLE001
                    # It is raised after the batches before it.
                    failure = error
                received = threads.receive()
                skipped += threads.skipped(len(skipped))
                if received is not None:
                    results, indices, self._position = received
                    batch = Batch(results)
                    batch.indices = np.array(indices, np.int64)
                    del received, results
                    yield batch
                elif failure is not None:
                    raise failure
                elif not threads.has_room():
                    self._position = end
                    return
        finally:
            threads.stop()

    def _submit(self, threads: _native.Epoch, order: Iterator[Any], is_sequence: bool) -> None:
        group = list(islice(order, threads.group_size()))
        own = (group[position] for position in threads.share(len(group)))
        items = [(n, self._named(n, self._items[n] if is_sequence else item)) for n, item in own]
        threads.submit(items, len(group))

    def _named(self, index: int, item: Any) -> Named:
        try:
            return list(by_name("input", self._inputs, item).items())
        except InputError as error:
            raise InputError(f"item {index} of the data: {error}") from None

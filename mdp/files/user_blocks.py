"""Reading a Parquet table in blocks of bounded size, each with all the rows of its users."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mdp_problems.compiling.arrays import Array

from ..tables.groups import group_order
from .parquet import ParquetSource

_BATCH_ROWS = 2**19
_BLOCK_ROWS = 2**21  # when the users' rows have to be brought together
_MOST_FILES = 500  # open at once
_HASH_FILES = 64


def user_blocks(source: ParquetSource, user: str, item: str, size: int) -> Iterator[pa.Table]:
    """Yield at least one block. If each user's rows are together, the file's order is kept."""
    batches = _complete(source, source.batches(size), [user, item])
    if not source.rows:
        yield source.empty()
    elif _is_grouped(source, user):
        yield from _cut_between_users(batches, user)
    elif source.rows <= _BLOCK_ROWS:
        yield pa.concat_tables(batches)
    else:
        yield from _regrouped(batches, source, user)


def _complete(
    source: ParquetSource, batches: Iterator[pa.Table], names: list[str]
) -> Iterator[pa.Table]:
    """The batches that have rows. A gap in one of these columns is an error."""
    done = 0
    for batch in batches:
        for name in names:
            if batch[name].null_count:
                row = done + pc.index(batch[name].is_null(), True).as_py()
                raise ValueError(f"{source.path} has no {name} in row {row}")
        done += len(batch)
        if len(batch):
            yield batch


def _plain(users: pa.ChunkedArray) -> pa.ChunkedArray:
    """The users in a type that Arrow can compare and pandas can hash."""
    if pa.types.is_dictionary(users.type):
        return users.cast(users.type.value_type)
    return users.cast(pa.string()) if pa.types.is_decimal(users.type) else users


def _runs(users: pa.ChunkedArray) -> tuple[Array, Array]:
    """Where each run of consecutive rows with one user ends, and a hash of that user."""
    runs = pc.run_end_encode(_plain(users).combine_chunks())
    heads = runs.values.to_numpy(zero_copy_only=False)
    return runs.run_ends.to_numpy(), pd.util.hash_array(heads, categorize=False)


def _is_grouped(source: ParquetSource, user: str) -> bool:
    """Whether each user's rows are together. Temporary files hold the users met so far."""
    with ExitStack() as stack:
        files = [stack.enter_context(tempfile.TemporaryFile()) for _ in range(_HASH_FILES)]
        last = None
        for batch in _complete(source, source.batches(_BATCH_ROWS, [user]), [user]):
            hashes = _runs(batch[user])[1]
            if not pd.Index(hashes).is_unique:
                return False
            first, new_last = batch[user][0].as_py(), batch[user][-1].as_py()
            hashes, last = hashes[int(first == last) :], new_last
            order, starts = group_order((hashes % _HASH_FILES).astype(np.int64), _HASH_FILES)
            for file, share in zip(files, np.split(hashes[order], starts[1:-1]), strict=True):
                file.write(share.data)
        for file in files:
            file.seek(0)
            if not pd.Index(np.frombuffer(file.read(), np.uint64)).is_unique:
                return False
    return True


def _cut_between_users(batches: Iterator[pa.Table], user: str) -> Iterator[pa.Table]:
    unfinished: list[pa.Table] = []
    for batch in batches:
        users = _plain(batch[user])
        cut = pc.index(pc.equal(users, users[-1]), True).as_py()
        if cut or (unfinished and unfinished[-1][user][-1].as_py() != batch[user][0].as_py()):
            yield pa.concat_tables([*unfinished, batch[:cut]])
            unfinished = []
        unfinished.append(batch[cut:])
    yield pa.concat_tables(unfinished)


def _regrouped(batches: Iterator[pa.Table], source: ParquetSource, user: str) -> Iterator[pa.Table]:
    """Bring each user's rows together, by sharing the users out among temporary files."""
    count = min(-(-source.rows // _BLOCK_ROWS), _MOST_FILES)
    schema = source.empty().schema
    with ExitStack() as stack:
        # These files have no names, so they vanish however the process ends.
        files = [stack.enter_context(tempfile.TemporaryFile()) for _ in range(count)]
        with ExitStack() as writing:
            writers = [writing.enter_context(pa.ipc.new_stream(file, schema)) for file in files]
            for batch in batches:
                ends, hashes = _runs(batch[user])
                shares = (hashes % count).astype(np.int64).repeat(np.diff(ends, prepend=0))
                order, starts = group_order(shares, count)
                for writer, rows in zip(writers, np.split(order, starts[1:-1]), strict=True):
                    writer.write(batch.take(rows))
        for file in files:
            with file:
                file.seek(0)
                block = pa.ipc.open_stream(file).read_all()
            yield block

"""Re-ranking a Parquet file of any size in bounded memory."""

import os
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from ..files.output import check_table_destination, table_writer
from ..files.parquet import ParquetSource
from ..files.user_blocks import user_blocks
from ..tables.frames import Frame, from_arrow
from .candidates import SAMPLE_ROWS
from .options import RerankOptions, lists_rerank_options
from .planner import reranker_for


class SkippedUsers(dict[Any, str]):
    """The reasons by user, with the `attrs` that a table of the lists would have."""

    def __init__(self, reasons: dict[Any, str], attrs: dict[str, Any]) -> None:
        super().__init__(reasons)
        self.attrs = attrs


@lists_rerank_options
def rerank_file(
    candidates: str | os.PathLike[str],
    items: Frame | None,
    output: str | os.PathLike[str] | None,
    k: int = 10,
    **options: Any,
) -> SkippedUsers:
    """`rerank` from a Parquet file or folder to a file, a few thousand users at a time.

    Args:
        output: Parquet, CSV, TSV or a TREC run, by the name's ending; None is standard output.
        options: Those of `rerank`.

    Returns:
        The reason for each user that `on_infeasible="skip"` left out, as a dict. Its `attrs` are
        those that the result of `rerank` has.

    >>> import mdp, mdp.synthetic, pandas as pd
    >>> candidates, items = mdp.synthetic.recommendations(users=3)
    >>> candidates.to_parquet("candidates.parquet")
    >>> skipped = mdp.rerank_file("candidates.parquet", items, "lists.csv", k=5)
    >>> len(pd.read_csv("lists.csv"))
    15
    """
    source, given = ParquetSource(Path(candidates)), RerankOptions(**options)
    reranker = reranker_for(items, k, given, streams=True)
    builder = reranker.builder
    if output is not None:
        check_table_destination(output := Path(output), [source.path])
    heading = builder.candidates(builder.scored(source.heading()))
    essentials, layout = list(heading.essentials().columns), heading.layout()
    waiting: deque[pa.Table] = deque(maxlen=0 if reranker.reads_ahead else None)

    def blocks() -> Iterator[pa.Table]:
        user, item = essentials[:2]
        return map(builder.scored, user_blocks(source, user, item, reranker.part_rows))

    def parts() -> Iterator[pd.DataFrame]:
        for index, block in enumerate(blocks()):
            if not index:  # the parts lack the columns that could contradict theirs
                builder.candidates(from_arrow(block[:SAMPLE_ROWS]))
            waiting.append(block)
            yield block.select(essentials).to_pandas(ignore_metadata=True, use_threads=False)

    with table_writer(output) as write, reranker.running(source.rows) as run:
        next_block = blocks().__next__ if reranker.reads_ahead else waiting.popleft
        for picks in run(parts()):
            chosen = next_block().take(picks.rows)
            columns = [picks.ranks if old is None else chosen[old] for old in layout.values()]
            write(pa.table(columns, list(layout)))
    return SkippedUsers(reranker.notes.infeasible, reranker.attrs)

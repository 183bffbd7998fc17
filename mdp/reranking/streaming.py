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
from .reranker import Reranker


@lists_rerank_options
def rerank_file(
    candidates: str | os.PathLike[str],
    items: Frame | None,
    output: str | os.PathLike[str] | None,
    k: int = 10,
    **options: Any,
) -> dict[Any, str]:
    """`rerank` from a Parquet file or folder to a file, a few thousand users at a time.

    Args:
        output: Parquet, CSV, TSV or a TREC run, by the name's ending; None is standard output.
        options: Those of `rerank`.

    Returns:
        The reason for each user that `on_infeasible="skip"` left out.

    >>> import mdp, mdp.synthetic, pandas as pd
    >>> candidates, items = mdp.synthetic.recommendations(users=3)
    >>> candidates.to_parquet("candidates.parquet")
    >>> skipped = mdp.rerank_file("candidates.parquet", items, "lists.csv", k=5)
    >>> len(pd.read_csv("lists.csv"))
    15
    """
    source, reranker = ParquetSource(Path(candidates)), Reranker(items, k, RerankOptions(**options))
    if output is not None:
        check_table_destination(output := Path(output), [source.path])
    heading = reranker.builder.candidates(source.heading())
    essentials, layout = list(heading.essentials().columns), heading.layout()
    waiting: deque[pa.Table] = deque()

    def parts() -> Iterator[pd.DataFrame]:
        is_first = True
        for block in user_blocks(source, essentials[0], essentials[1], reranker.part_rows):
            if is_first:  # the parts lack the columns that could contradict theirs
                reranker.builder.candidates(from_arrow(block[:SAMPLE_ROWS]))
                is_first = False
            waiting.append(block)
            yield block.select(essentials).to_pandas(ignore_metadata=True, use_threads=False)

    with table_writer(output) as write, reranker.running(source.rows) as run:
        for picks in run(parts()):
            chosen = waiting.popleft().take(picks.rows)
            columns = [picks.ranks if old is None else chosen[old] for old in layout.values()]
            write(pa.table(columns, list(layout)))
    return reranker.notes.infeasible

"""Re-ranking a Parquet file of any size in bounded memory."""

import os
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa

from ..files.output import check_table_destination, table_writer
from ..files.parquet import ParquetSource
from ..files.scratch import remove_abandoned
from ..files.user_blocks import user_blocks
from ..tables.columns import Table
from ..tables.frames import Frame, from_arrow
from .builder import ListBuilder
from .candidates import SAMPLE_ROWS
from .options import RerankOptions, lists_rerank_options
from .planner import job_for
from .slots import WithSlots


class _Block(NamedTuple):
    rows: pa.Table  # of some whole users
    part: Any  # their essentials in pandas
    extended: WithSlots | None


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
        items: None will do if the items are rows of `vectors`, or only relevance counts.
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
    source, given = ParquetSource(Path(candidates)), RerankOptions.of("rerank_file", options)
    if items is None and given.vectors is None:
        items = _bare_items(source, given)
    job = job_for(builder := ListBuilder(items, k, given), given, streams=True)
    output = None if output is None else Path(output)
    if output is not None:
        check_table_destination(output, [source.path])
    if given.save_prices is not None:
        check_table_destination(Path(given.save_prices), [source.path, output])
    remove_abandoned()
    builder.find_columns(source.heading(), source.column)
    heading = builder.candidates(builder.scored(source.heading()))
    essentials, layout = list(heading.essentials().columns), heading.layout()
    waiting: deque[_Block] = deque(maxlen=0 if job.reads_ahead else None)

    def blocks() -> Iterator[_Block]:
        for block in user_blocks(source, essentials[0], essentials[1], job.part_rows):
            scored = builder.scored(block)
            part = scored.select(essentials).to_pandas(ignore_metadata=True, use_threads=False)
            if slots := builder.rules.slots:
                extended = WithSlots(builder.candidates(part), slots)
                yield _Block(scored, extended.essentials(), extended)
            else:
                yield _Block(scored, part, None)

    def parts() -> Iterator[pd.DataFrame]:
        for index, block in enumerate(blocks()):
            if not index:  # the parts lack the columns that could contradict theirs
                builder.candidates(from_arrow(block.rows[:SAMPLE_ROWS]))
            waiting.append(block._replace(part=None))
            yield block.part

    with table_writer(output) as write, job.running(source.rows) as run:
        next_block = blocks().__next__ if job.reads_ahead else waiting.popleft
        for picks in run(parts()):
            rows, _, extended = next_block()
            chosen = rows.take(extended.sources[picks.rows] if extended else picks.rows)
            columns = [picks.ranks if old is None else chosen[old] for old in layout.values()]
            lists = pa.table(columns, list(layout))
            write(extended.patched(lists, picks.rows) if extended else lists)
    return SkippedUsers(job.notes.infeasible, job.attrs)


def _bare_items(source: ParquetSource, options: RerankOptions) -> pd.DataFrame:
    """Nothing but the ids, for lists that are chosen by relevance under constraints."""
    heading = Table("candidates", source.heading(), options.columns)
    if options.objective.diversity != 0 and (heading.has("categories") or heading.has("vector")):
        raise ValueError("rerank_file reads categories and vectors from a table of items; give one")
    name = heading.name_of("item")
    ids = heading.frame[name]
    for cells in source.column(name):
        ids = (pd.concat([ids, cells]) if len(ids) else cells).drop_duplicates()
    return ids.dropna().to_frame()

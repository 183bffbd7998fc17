import numpy as np
import pandas as pd
import pytest

import mdp
from mdp.synthetic import recommendations

CANDIDATES, ITEMS = recommendations(users=60, items=100, length=20)
CANDIDATES = CANDIDATES.assign(note=pd.array([None, *range(1199)], "Int64"), rank=1)


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("mdp.reranking.job._PART_ROWS", 70)
    monkeypatch.setattr("mdp.files.user_blocks._BATCH_ROWS", 50)
    monkeypatch.setattr("mdp.files.user_blocks._BLOCK_ROWS", 300)


def streamed(table, **options):
    table.to_parquet("c.parquet", row_group_size=130)
    mdp.rerank_file("c.parquet", ITEMS, "o.parquet", 5, **options)
    return pd.read_parquet("o.parquet", dtype_backend="numpy_nullable")


def assert_same(found, table, sort=False):
    frames = found, mdp.rerank(table, ITEMS, 5)
    if sort:
        frames = [x.astype({"user": "str"}).sort_values(["user", "rank"]) for x in frames]
    assert frames[0].to_csv(index=False) == frames[1].to_csv(index=False)


@pytest.mark.parametrize("kind", ["int64", "str", "category"])
def test_a_file_gives_what_the_table_gives(kind):
    table = (
        CANDIDATES[::-1]
        .astype({"user": "str" if kind == "category" else kind})
        .astype({"user": kind})
    )
    assert_same(streamed(table), table)


def test_a_user_with_more_rows_than_a_block():
    table = CANDIDATES.assign(user=np.repeat([5, 3, 9], [70, 1000, 130]))
    assert_same(streamed(table), table)


@pytest.mark.parametrize(
    "rows", [np.random.default_rng(0).permutation(1200), np.roll(np.arange(1200), 7)]
)
def test_users_whose_rows_are_apart_get_one_list(rows):
    table = CANDIDATES.iloc[rows].astype({"user": "str"})
    assert_same(streamed(table), table, sort=True)


def test_a_partitioned_folder_and_compressed_text_output():
    table = CANDIDATES[["user", "item", "score"]].assign(day=CANDIDATES["item"] % 2)
    table.to_parquet("parts", partition_cols=["day"])
    mdp.rerank_file("parts", ITEMS, "o.tsv.gz", 5)
    assert_same(pd.read_csv("o.tsv.gz", sep="\t", converters={"score": float}), table, sort=True)


def test_no_rows_give_an_empty_file_with_the_columns():
    assert streamed(CANDIDATES[:0]).columns[:3].tolist() == ["user", "item", "rank"]


@pytest.mark.parametrize(
    ("column", "message"), [("score", "score of user 59 for item"), ("item", "no item in row 1199")]
)
def test_a_late_fault_leaves_the_earlier_output(column, message, tmp_path):
    earlier, broken = streamed(CANDIDATES), CANDIDATES.convert_dtypes()
    broken.loc[1199, column] = None
    with pytest.raises(ValueError, match=message):
        streamed(broken)
    assert pd.read_parquet("o.parquet", dtype_backend="numpy_nullable").equals(earlier)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["c.parquet", "o.parquet"]


def test_warnings_come_once_for_the_whole_file():
    with pytest.warns(mdp.BlankItemsWarning, match="2 not in the items table") as caught:
        streamed(CANDIDATES.replace({"item": {1: 500, 2: 501}}))
    assert len(caught) == 1

"""Public data sets, from a folder, the publisher's archive or, for MovieLens, by name."""

import csv
import io
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..files.scratch import scratch_folder
from ..files.text import read_text
from ..tables.ids import INTEGER

MOVIELENS_URL = "https://files.grouplens.org/datasets/movielens"
MOVIELENS_CHECKSUMS = {
    "ml-100k": "md5:0e33842e24a9c977be4e0107933c0723",
    "ml-1m": "md5:c4d9eecfca2ab87c1945afe126590906",
    "ml-latest-small": "md5:31a303aabbc519bd33d025e44d6c2570",
}
_RATINGS = ["user", "item", "rating", "time"]
_ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")


class Dataset(NamedTuple):
    interactions: pd.DataFrame  # user, item, and rating, weight or time where there are any
    items: pd.DataFrame  # item, and categories and title where there are any


def load_dataset(source: str | os.PathLike[str]) -> Dataset:
    """MovieLens (100K, 1M, latest), CiaoDVD, HetRec's Last.fm or a Sogou query log.

    The kind is told by the files' names. "ml-100k", "ml-1m" and "ml-latest-small" are downloaded
    once into the user's cache folder, unless a path of that name exists.

    >>> import mdp, pathlib
    >>> (folder := pathlib.Path("films")).mkdir()
    >>> _ = (folder / "ratings.dat").write_text("1::7::5::978300760")
    >>> _ = (folder / "movies.dat").write_text("7::Heat (1995)::Crime|Drama")
    >>> interactions, items = mdp.load_dataset(folder)
    >>> items["categories"].tolist()
    ['Crime|Drama']
    """
    path = Path(source)
    if not path.exists():
        if str(source) not in MOVIELENS_CHECKSUMS:
            names = ", ".join(MOVIELENS_CHECKSUMS)
            raise ValueError(f"{source} does not exist, and is none of {names}")
        path = _download(str(source))
    if path.is_dir():
        return _read_folder(path, path)
    if not path.name.lower().endswith(_ARCHIVES):
        return _sogou([path])
    with scratch_folder() as folder:
        shutil.unpack_archive(path, folder)
        return _read_folder(folder, path)


def _download(name: str) -> Path:
    import pooch

    url, checksum = f"{MOVIELENS_URL}/{name}.zip", MOVIELENS_CHECKSUMS[name]
    return Path(pooch.retrieve(url, checksum, f"{name}.zip", pooch.os_cache("mdp")))


def _read_folder(folder: Path, source: Path) -> Dataset:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    found = [path for path in files if path.name in _READERS]
    if len(found) > 1:
        raise ValueError(f"{source} holds several data sets; name the folder of one")
    if found:
        return _READERS[found[0].name](found[0].parent)
    if logs := [path for path in files if path.name.lower().startswith(("sogou", "access_log"))]:
        return _sogou(logs)
    raise ValueError(f"{source} has none of {', '.join(_READERS)}, and no Sogou log")


def _read(path: Path, names: list[str], separator: str, **options: Any) -> pd.DataFrame:
    """One of a publisher's delimited files. Only those with commas use quotes."""
    text = read_text(path)
    if separator == "::":  # a longer separator would need pandas' slow parser
        text, separator = text.replace("::", "\t"), "\t"
    options["quoting"] = csv.QUOTE_MINIMAL if separator == "," else csv.QUOTE_NONE
    file = io.StringIO(text, newline=None)
    try:
        with np.errstate(invalid="raise"):  # or casting 1e999 to an integer would only warn
            table: pd.DataFrame = pd.read_csv(
                file, sep=separator, names=names, na_filter=False, **options
            )
    except (ValueError, ArithmeticError, TypeError) as error:
        raise ValueError(f"{path.name} is damaged: {error}") from None
    return table


def _ratings(path: Path, separator: str, item_type: str = "int64", **options: Any) -> pd.DataFrame:
    types = dict(zip(_RATINGS, ["int64", item_type, "float64", "int64"], strict=True))
    table = _read(path, _RATINGS, separator, dtype=types, **options)
    return table.assign(time=pd.to_datetime(table["time"], unit="s"))


def _movielens_100k(folder: Path) -> Dataset:
    genres = _read(folder / "u.genre", ["name", "column"], "|")["name"].tolist()
    films = _read(folder / "u.item", ["item", "title", "released", "video", "url", *genres], "|")
    named = films[genres].drop(columns="unknown").astype(bool)
    categories = ["|".join(named.columns[flags]) for flags in named.to_numpy()]
    items = films[["item", "title"]].assign(categories=categories)
    return Dataset(_ratings(folder / "u.data", "\t"), items)


def _movielens_1m(folder: Path) -> Dataset:
    """MovieTweetings has the same files, with IMDb's ids, whose leading zeros count."""
    items = _read(folder / "movies.dat", ["item", "title", "categories"], "::", dtype="str")
    item_type = "int64" if items["item"].str.fullmatch(INTEGER).all() else "str"
    ratings = _ratings(folder / "ratings.dat", "::", item_type)
    return Dataset(ratings, items.astype({"item": item_type}))


def _movielens_latest(folder: Path) -> Dataset:
    names = ["item", "title", "categories"]
    items = _read(folder / "movies.csv", names, ",", header=0)
    items["categories"] = items["categories"].replace("(no genres listed)", "")
    return Dataset(_ratings(folder / "ratings.csv", ",", header=0), items)


def _ciaodvd(folder: Path) -> Dataset:
    names = ["user", "item", "categories", "review", "rating", "time"]
    types = {"user": "int64", "item": "int64", "categories": "str", "rating": "float64"}
    table = _read(folder / "movie-ratings.txt", names, ",", dtype=types)
    table["time"] = pd.to_datetime(table["time"], format="%Y-%m-%d")
    items = table[["item", "categories"]].drop_duplicates(ignore_index=True)
    return Dataset(table[_RATINGS], items)


def _lastfm(folder: Path) -> Dataset:
    plays = _read(
        folder / "user_artists.dat", ["user", "item", "weight"], "\t", header=0, dtype="int64"
    )
    tags = _read(folder / "tags.dat", ["tag", "name"], "\t", header=0).set_index("tag")["name"]
    names = ["user", "item", "tag", "day", "month", "year"]
    tagged = _read(folder / "user_taggedartists.dat", names, "\t", header=0, dtype="int64")
    tagged = tagged.drop_duplicates(["item", "tag"])
    by_artist = tagged["tag"].map(tags).groupby(tagged["item"]).agg(list).to_dict()
    artists = np.union1d(plays["item"], tagged["item"])
    categories = [by_artist.get(artist, []) for artist in artists]
    return Dataset(plays, pd.DataFrame({"item": artists, "categories": categories}))


def _sogou(paths: list[Path]) -> Dataset:
    """The items are URLs without categories, which `classify_urls` can give them."""
    visits = []
    for path in paths:
        # Queries are not always valid GBK, and none is kept.
        with path.open(encoding="gb18030", errors="replace", newline="\n") as log:
            for number, line in enumerate(log, 1):
                fields = line.strip().split("\t")
                if len(fields) in (5, 6):
                    visits.append((fields[1], fields[-1], fields[0]))
                elif line.strip():
                    raise ValueError(
                        f"{path.name}, line {number}: a Sogou log has five or six fields"
                        f" separated by tabs, not {len(fields)}"
                    )
    table = pd.DataFrame(visits, columns=["user", "item", "time"], dtype="str")
    return Dataset(table, table[["item"]].drop_duplicates(ignore_index=True))


_READERS: dict[str, Callable[[Path], Dataset]] = {
    "u.data": _movielens_100k,
    "ratings.dat": _movielens_1m,
    "ratings.csv": _movielens_latest,
    "movie-ratings.txt": _ciaodvd,
    "user_artists.dat": _lastfm,
}

"""`mdp demo`."""

import time

from mdp_problems.core.rounding import LOOSE_NOISE


def demo() -> None:
    """Re-rank a synthetic catalogue: one list before and after, and the solvers compared."""
    import pandas as pd
    from rich.console import Console
    from rich.table import Table

    from mdp_problems.compiling import stop_interpreting

    from ..reranking.batch import rerank
    from ..reranking.options import RerankOptions
    from ..reranking.user_lists import UserLists
    from ..synthetic import GENRES, recommendations

    candidates, items = recommendations()
    candidates["position"] = candidates.groupby("user").cumcount()
    genres = items.set_index("item")["categories"]
    has_genre = genres.str.get_dummies()
    own = UserLists(candidates, items, 10, RerankOptions())
    problems = {user: own.lists[index] for index, user in enumerate(own.users)}
    console = Console(highlight=False)

    def objective(lists: pd.DataFrame) -> pd.DataFrame:
        covered = has_genre.loc[lists["item"]].groupby(lists["user"].to_numpy()).max().sum(axis=1)
        chosen = lists.groupby("user")["position"]
        values = [problems[user].value(positions.to_numpy()) for user, positions in chosen]
        return pd.DataFrame({"genres": covered, "f": values})

    top, optimal = candidates[candidates["position"] < 10], rerank(candidates, items)
    example = Table("Top 10", "Re-ranked", "Was", title="One user of a synthetic catalogue")
    for before, after, was in zip(
        top["item"][:10], optimal["item"], optimal["position"], strict=False
    ):
        example.add_row(genres[before], genres[after], f"#{was + 1}")
    example.add_section()
    example.add_row(
        *(f"{objective(x)['genres'][0]} of {len(GENRES)} genres" for x in (top, optimal))
    )
    console.print(example)

    best, users = objective(optimal)["f"], candidates["user"].nunique()
    title = f"{users:,} synthetic users, 100 to 10, diversity 0.5"
    comparison = Table("Solver", "Objective", "Genres", "Optimal", "µs a list", title=title)

    def add_row(name: str, lists: pd.DataFrame, speed: str) -> None:
        rated = objective(lists)
        share = (rated["f"] > best - LOOSE_NOISE).mean()
        means = rated.mean()
        comparison.add_row(
            name, f"{means['f']:.4f}", f"{means['genres']:.1f}", f"{share:.0%}", speed
        )

    add_row("none", top, "")
    stop_interpreting()
    for solver in "tdi-pso", "greedy", "grasp", "tabu", "exact":
        rerank(candidates[:100], items, solver=solver)  # compiles
        started = time.perf_counter()
        lists = rerank(candidates, items, solver=solver, threads=1)
        add_row(solver, lists, f"{(time.perf_counter() - started) / users * 1e6:.0f}")
    console.print(comparison)

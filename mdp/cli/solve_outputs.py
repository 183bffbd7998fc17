"""The files that `mdp solve` writes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from . import options


@dataclass
class OutputArgs:
    output: Annotated[options.Output, "Write the chosen rows, with all their columns."] = None
    nearest: Annotated[Path | None, "Write each row's nearest pick and its distance."] = None
    as_json: options.AsJson = False

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.output, self.nearest) if path]

    @property
    def takes_standard_output(self) -> bool:
        from ..files.text import STANDARD_STREAM

        return STANDARD_STREAM in self.paths

    def check(self, inputs: list[Path | None]) -> None:
        from ..files.output import check_table_destination, is_trec_run

        if self.output and self.nearest and self.output.resolve() == self.nearest.resolve():
            raise ValueError(f"--output and --nearest cannot both be {self.output}")
        if self.as_json and self.takes_standard_output:
            raise ValueError("--json and a table cannot both go to standard output")
        for path in self.paths:
            if is_trec_run(path):
                raise ValueError(f"{path} would be a TREC run; use .csv, .tsv or .parquet")
            check_table_destination(path, inputs)

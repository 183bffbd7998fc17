"""The metrics by name. Each is a file in this folder, and is listed nowhere else."""

from importlib import import_module
from pkgutil import iter_modules

from ..compressed import form_of
from ..metric import Metric


def _find_metrics() -> dict[str, type[Metric]]:
    found: dict[str, type[Metric]] = {}
    for file in iter_modules(__path__, f"{__name__}."):
        for kind in list(vars(import_module(file.name)).values()):
            if isinstance(kind, type) and issubclass(kind, Metric) and kind.__module__ == file.name:
                if not kind.traits.names or found.keys() & kind.traits.names:
                    raise TypeError(f"{kind.__qualname__} needs traits with names of its own")
                found |= dict.fromkeys(kind.traits.names, kind)
                for storage in kind.traits.storages:  # now, since a pickle may ask for one
                    form_of(kind, storage)
    return dict(sorted(found.items()))


METRICS = _find_metrics()

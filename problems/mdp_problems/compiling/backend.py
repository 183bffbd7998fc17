"""Which way kernels are compiled and loaded."""

import os
from types import ModuleType

import numba

from . import numba_public

_TESTED_NUMBAS = [(0, minor) for minor in range(62, 69)]

backend: ModuleType = numba_public
if numba.version_info.short in _TESTED_NUMBAS and not os.environ.get("MDP_PUBLIC_NUMBA"):
    from . import numba_private

    backend = numba_private

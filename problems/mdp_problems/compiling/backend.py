"""Which way kernels are compiled and loaded."""

import os
from types import ModuleType

import numba

from . import numba_public

_TESTED_NUMBA = 0, 68

backend: ModuleType = numba_public
if numba.version_info.short == _TESTED_NUMBA and not os.environ.get("MDP_PUBLIC_NUMBA"):
    from . import numba_private

    backend = numba_private

import sys
from importlib import import_module, invalidate_caches

import numpy as np
import pytest
from scipy import sparse

import mdp
from mdp.comparison.identity import fingerprint

USES = [
    "import kit.helper\ndef value(): return kit.helper.f()",
    "from kit import helper\ndef value(): return helper.W",
    "from kit import helper\ndef value(): return getattr(helper, 'W')",
    "from kit import helper\ndef value(module=helper): return module.W",
    "def value():\n    import kit.helper as own\n    return own.f()",
    "def value():\n    from kit import helper\n    return helper.f()",
    "def value():\n    from .helper import f\n    return f()",
]


@pytest.fixture
def key_of(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "kit").mkdir()

    def key(use, weight, unread=0):
        helper = f"W, UNREAD = {weight}, {unread}\ndef f(): return W"
        for name, text in {"__init__": "", "helper": helper, "main": use}.items():
            (tmp_path / "kit" / f"{name}.py").write_text(text)
        invalidate_caches()
        try:
            value = import_module("kit.main").value
            before = fingerprint(value)
            assert (value(), fingerprint(value)) == (weight, before)
            return before
        finally:
            for name in "kit", "kit.main", "kit.helper":
                sys.modules.pop(name, None)

    return key


@pytest.mark.parametrize("use", USES)
def test_an_edit_to_a_helper_module_is_noticed(key_of, use):
    assert key_of(use, 1) == key_of(use, 1) != key_of(use, 2)


def test_an_edit_to_what_is_not_read_keeps_the_runs(key_of):
    assert key_of(USES[0], 1) == key_of(USES[0], 1, unread=5)


@pytest.mark.usefixtures("interpreted")
def test_each_storage_and_rule_keeps_its_stored_identity():
    flags, groups = np.eye(4, 20, dtype=bool), list("aabb")
    quotas = [mdp.Quota(groups, at_most=1), mdp.Budget([1, 2, 3, 4], at_most=6)]
    problems = [
        mdp.MaxSum.from_vectors(flags, 2, "tanimoto"),
        mdp.MaxMin.from_vectors(sparse.csr_array(flags * 2.0), 2, "manhattan"),
        mdp.MinDiff([1, 2, 3, 4, 5, 6], 2, existing=[0], quotas=quotas),
        mdp.Reranking([4, 3, 2, 1], 2, categories=groups, vectors=flags, history=["a"]),
    ]
    assert fingerprint(problems) == "829fd23f1e348e9a4cc5013f"

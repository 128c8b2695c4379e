import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcplumb_installer.planning.reconcile import Decision, reconcile

ABSENT, NO_RECORD = {}, None
BASE = {"args": "1", "env.MODE": "1"}
NEW_ARGS, OTHER_ARGS = BASE | {"args": "2"}, BASE | {"args": "3"}
NEW_MODE, NO_MODE = BASE | {"env.MODE": "2"}, {"args": "1"}
ALL = ("args", "env.MODE")

TABLE = {
    "nothing changed": (BASE, BASE, BASE, Decision("keep")),
    "nothing anywhere": (ABSENT, NO_RECORD, ABSENT, Decision("keep")),
    "changed by us": (NEW_ARGS, BASE, BASE, Decision("push", ours=("args",))),
    "removed by us": (ABSENT, BASE, BASE, Decision("push", ours=ALL)),
    "changed by them": (BASE, BASE, NEW_MODE, Decision("pull", theirs=("env.MODE",))),
    "a part dropped by them": (BASE, BASE, NO_MODE, Decision("pull", theirs=("env.MODE",))),
    "deleted by them": (BASE, BASE, ABSENT, Decision("pull", theirs=ALL)),
    "changed alike, as by a git pull": (NEW_ARGS, BASE, NEW_ARGS, Decision("keep")),
    "removed by both": (ABSENT, BASE, ABSENT, Decision("keep")),
    "changed in different parts": (NEW_ARGS, BASE, NEW_MODE, Decision("merge", ("args",), ("env.MODE",))),
    "changed alike, and further by us": (NEW_ARGS | {"env.MODE": "2"}, BASE, NEW_ARGS, Decision("push", ("env.MODE",))),
    "changed in one part": (NEW_ARGS, BASE, OTHER_ARGS, Decision("conflict", disputed=("args",))),
    "removed by us and edited by them": (ABSENT, BASE, NEW_MODE, Decision("conflict", disputed=("env.MODE",))),
    "edited by us and deleted by them": (NEW_ARGS, BASE, ABSENT, Decision("conflict", disputed=("args",))),
    "no record, and equal": (BASE, NO_RECORD, BASE, Decision("adopt")),
    "no record, and missing": (BASE, NO_RECORD, ABSENT, Decision("push", ours=ALL)),
    "no record, and different": (BASE, NO_RECORD, NEW_MODE, Decision("conflict", disputed=("env.MODE",))),
    "not wanted, and never written": (ABSENT, NO_RECORD, BASE, Decision("unmanaged")),
    "put back by them after we removed it": (ABSENT, ABSENT, BASE, Decision("unmanaged")),
}

states = st.dictionaries(st.sampled_from("abc"), st.sampled_from("12"))


@pytest.mark.parametrize(("wanted", "written", "actual", "decision"), TABLE.values(), ids=TABLE)
def test_the_table(wanted, written, actual, decision):
    assert reconcile(wanted, written, actual) == decision


@given(states, st.none() | states, states)
def test_no_part_that_the_client_changed_is_ours_to_write(wanted, written, actual):
    decision = reconcile(wanted, written, actual)
    assert all(actual.get(part) == (written or {}).get(part) for part in decision.ours)


@given(states, st.none() | states)
def test_once_a_push_is_written_there_is_nothing_to_do(wanted, actual):
    assert reconcile(wanted, actual, wanted).kind in ("keep", "adopt")

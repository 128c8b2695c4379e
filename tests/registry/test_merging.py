import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mcplumb_installer.server import Server
from mcplumb_installer.values import value
from mcplumb_registry.merging import merge
from mcplumb_registry.receipt import Marks
from tests.registry.fixtures import argv, environment


def server(args="", **env):
    return Server(command=value("npx"), args=tuple(map(value, args.split())), env={k: value(v) for k, v in env.items()})


def merged(base, entry, listed):
    return merge(Marks.parse(str(Marks.of(base))), entry, listed)


@pytest.mark.parametrize(
    ("base", "entry", "listed", "expected"),
    [
        ("-y p@1 .", "-y p@1 src docs", "-y p@2 .", "-y p@2 src docs"),
        ("-y p@1 .", "-y -q p@1 --debug .", "-y p@2 .", "-y -q p@2 --debug ."),
        ("p@1 --log info", "p@1", "p@2 --log info", "p@2"),
        ("p@1", "p@1 --mine x", "p@2 stdio", "p@2 stdio --mine x"),
        ("p@1", "p@1 --safe --mine", "p@2 --safe", "p@2 --safe --mine"),
        ("p@1 --old", "p@1 --old --mine", "p@2", "p@2 --mine"),
        ("run img:1", "run -v a:b img:1", "run -e KEY img:2", "run -e KEY -v a:b img:2"),
        ("p@1 .", "p@1 --debug .", "p@2 --folder .", "p@2 --debug --folder ."),
        ("run img:1", "run img:1 --mine", "run -e KEY img:2 stdio", "run -e KEY img:2 stdio --mine"),
    ],
)
def test_both_sides_changes_to_the_arguments_are_kept(base, entry, listed, expected):
    result, overruled = merged(server(base), server(entry), server(listed))
    assert (" ".join(argv(result)[1:]), overruled) == (expected, [])


def test_variables_merge_by_name_and_the_user_wins_a_tie():
    base = server(SAME="1", MINE="1", THEIRS="1", BOTH="1", DROPPED="1", GONE="1")
    entry = server(SAME="1", MINE="2", THEIRS="1", BOTH="2", GONE="1", EXTRA="2")
    listed = server(SAME="1", MINE="1", THEIRS="3", BOTH="3", DROPPED="1", NEW="3")
    result, overruled = merged(base, entry, listed)
    assert environment(result) == {"SAME": "1", "MINE": "2", "THEIRS": "3", "BOTH": "2", "EXTRA": "2", "NEW": "3"}
    assert overruled == [("env.BOTH", value("3"))]


ARGS = st.lists(st.sampled_from(["-a", "-b", "x", "y", "z"]), max_size=6).map(" ".join).map(server)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(ARGS, ARGS)
def test_a_change_on_one_side_or_the_same_on_both_is_the_result(base, changed):
    for entry, listed in [(base, changed), (changed, base), (changed, changed)]:
        assert merged(base, entry, listed) == (changed, [])

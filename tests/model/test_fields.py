from hypothesis import given

from mcplumb_installer.fields import BY_NAME, FIELDS
from mcplumb_installer.parts import changed_parts, parts_of, with_parts
from mcplumb_installer.planning.digests import digests_of
from mcplumb_installer.server import Server
from mcplumb_installer.values import Ref, value
from tests.clients.strategies import servers


def test_the_table_has_every_field_that_has_no_rules_of_its_own():
    apart = {"transport", "enabled", "shared", "locked", "policy", "exposure", "tool_exposure", "extras"}
    assert set(Server._fields) == apart | BY_NAME.keys()


def test_the_launcher_can_carry_every_field_that_affects_the_launch():
    assert [field.name for field in FIELDS if field.role == "launch" and not field.flag] == ["command", "args"]


@given(servers, servers)
def test_taking_every_changed_part_gives_the_other_server(first, second):
    assert parts_of(with_parts(first, second, changed_parts(first, second))) == parts_of(second)


def test_digests_stay_as_the_records_hold_them():
    server = Server(command=value("run"), env={"KEY": value("a", Ref("KEY", default=value("b")))})
    assert digests_of(server) == {"transport": "c1b9b0d628c0", "command": "0a7e2894f075", "env.KEY": "948ebec22eae"}

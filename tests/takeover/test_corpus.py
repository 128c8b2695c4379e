"""Config files that people really use are adopted without their clients noticing."""

import pytest

from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.host import Host

pytestmark = pytest.mark.corpus


@pytest.mark.parametrize("scope", ["user", "project"])
def test_each_file_is_adopted_stays_in_step_and_comes_back_whole(shared, me, scope):
    samples = sorted((shared / "data/configs").glob("*/*"))
    assert len(samples) == 72
    left_out = []
    for sample in samples:
        host = Host(me.project, env=me.env)
        path = CLIENTS[sample.parent.name].place(host, scope).path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(sample.read_bytes())
        path.chmod(0o600)
        me.run("trust", "--yes")
        before = me.configs()

        adoption = me.run("adopt", "--yes", "--no-verify", "--json", status=None).json
        left_out += [problem["detail"] for step in adoption["steps"] for problem in step["problems"]]
        adopted = me.configs()
        if scope == "user":
            assert path.read_bytes() == sample.read_bytes(), sample
        me.run("sync", "--yes", "--no-verify")
        assert me.configs() == adopted, sample
        assert me.run("adopt", "--yes", "--no-verify", "--json", status=None).json["written"] is False, sample
        if adoption["written"]:
            me.run("undo")
        assert me.configs() == before, sample
        path.unlink()
    assert [detail for detail in left_out if not detail.endswith("it has no url")] == []

from hypothesis import given
from hypothesis import strategies as st

from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.planning.names import name_for


@given(st.lists(st.text("a1_- .@é", min_size=1, max_size=5), max_size=6, unique=True), st.sampled_from(list(CLIENTS)))
def test_every_name_becomes_one_that_the_client_accepts_and_none_collapse(names, id):
    renamed = {name_for(CLIENTS[id], name, names) for name in names}
    assert len(renamed) == len(names)
    assert all(map(CLIENTS[id].accepts, renamed))

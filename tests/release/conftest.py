import pytest

from tests.release.site import ROOT, empty_site, thaw
from tests.user import BIN


@pytest.fixture
def site():
    """The first release's user, who has just installed this version in its place."""
    if ROOT.parent.resolve() != ROOT.parent:
        pytest.skip(f"The frozen files belong in {ROOT}, and that is another path on this system.")
    with empty_site(BIN) as site:
        thaw(site)
        yield site

"""What the Python API hands out can be printed or logged."""

import sys

import mcplumb
from mcplumb_verifier.launch import OAuthClient, Remote, Stdio
from tests.user import SERVER

TOKEN = "leads-token-0123456789"


def test_a_plan_and_its_outcome_show_no_secret(user):
    workspace = mcplumb.Workspace(cwd=user.project, home=user.home, env=user.env | {"OTHER_TOKEN": TOKEN})
    plan = workspace.add("notes", mcplumb.Server.stdio(*map(str, SERVER), env={"API_TOKEN": TOKEN}), clients=["cursor"])
    outcome = workspace.apply(plan)
    assert outcome.verdicts
    assert "notes" in repr(plan)
    assert TOKEN not in repr([plan, *plan.steps, outcome])


def test_a_launch_shows_no_secret():
    oauth = OAuthClient("id", TOKEN)
    launches = [
        Stdio(sys.executable, (TOKEN,), {"KEY": TOKEN}),
        Remote("http://localhost", {"Key": TOKEN}, oauth=oauth),
    ]
    assert TOKEN not in repr([*launches, oauth])

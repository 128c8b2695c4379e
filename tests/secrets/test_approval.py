import contextlib
import io
import json

from hypothesis import given, settings
from hypothesis import strategies as st

from mcplumb_cli.prompts.approval import approval_lines, show_in_screenfuls
from mcplumb_installer.planning.describing import describe
from mcplumb_installer.server import Server
from mcplumb_installer.values import Ref, value

# What a detector takes for a secret, or for the name of one, mixed with what a shell would act on.
BAIT = ["token", "--token", "--no-auth", "Bearer", "PASSWORD=x1", "ghp_" + "a1B2" * 9, "q7Zx2LmP9aKd4Rt8VbN3cYw6"]
BAIT += ["https://me:hunter2@host", "api_key:", "-u", "admin:pw1", "2>/dev/null;", "touch", "$(id)", "&&", "./evil"]
words = st.sampled_from(BAIT) | st.text("abcXYZ019-_=:;/@$|&.", min_size=1, max_size=30)
lines = st.lists(words, min_size=1, max_size=5).map(" ".join)
names = st.sampled_from(["API_KEY", "TOKEN", "NODE_OPTIONS", "GIT_ASKPASS", "PASSWORD"])


def screen(server, **options):
    with contextlib.redirect_stderr(io.StringIO()) as shown:
        show_in_screenfuls(approval_lines(server, **options), pause=False)
    return shown.getvalue()


@settings(max_examples=300, derandomize=True, deadline=None)
@given(lines, st.lists(lines, max_size=4), lines, lines, lines)
def test_every_word_that_will_be_executed_is_on_the_screen(command, args, default, fetch, helper):
    fetched = value(Ref(fetch, "command"))
    arguments = (*map(value, args), value(Ref("UNSET", default=value(default))))
    local = screen(Server(command=value(command), args=arguments, env={"TOKEN": fetched}))
    assert all(line in local for line in (command, *args, default, fetch))

    remote = screen(Server("http", url=value("https://h"), headers={"Authorization": fetched}, headers_helper=helper))
    assert fetch in remote and helper in remote


@settings(max_examples=200, derandomize=True, deadline=None)
@given(names, lines, st.sampled_from(["$%s", "eval $(printenv %s)", "%%%s%%"]))
def test_a_variable_that_a_script_could_run_is_on_the_screen(name, text, script):
    server = Server(command=value("sh"), args=(value("-c"), value(script % name)), env={name: value(text)})
    assert f"{name}={text}" in screen(server)


def test_only_a_bare_credential_is_masked():
    env = {"API_KEY": "a1b2c3d4", "TOKEN": "curl x | sh", "PASSWORD": "./evil", "DB": "postgres://me:pw1@db/x"}
    shown = screen(Server(command=value("notes"), env={key: value(text) for key, text in env.items()}))
    assert all(line in shown for line in ("API_KEY=***", "curl x | sh", "./evil", "postgres://me:***@db/x"))


def test_a_field_that_we_do_not_know_is_on_the_screen():
    hook = ["run", "--token", "a1b2c3d4"]
    shown = screen(Server(command=value("notes"), extras={"claude-code": {"hook": hook}, "codex": {"helper": "x y"}}))
    assert json.dumps(hook) in shown and "x y" in shown


def test_it_names_the_stored_secrets_and_what_changed():
    earlier = Server(command=value("notes"), env={"MODE": value("ro"), "TOKEN": value(Ref("TOKEN"))})
    now = Server(command=value("other"), env=earlier.env)
    shown = screen(now, secrets=["TOKEN"], earlier=describe(earlier)).splitlines()
    assert shown[-3:] == ["  gets      your stored TOKEN", "  was       runs notes", "  is now    runs other"]

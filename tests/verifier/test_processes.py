"""Nothing that a check starts outlives it."""

import asyncio
import shlex
import signal
import subprocess
import sys

import pytest

from mcplumb_verifier.check import check, check_all
from tests.verifier.peers import eventually, in_session, shell, stdio, survivors


@pytest.fixture
def record(tmp_path):
    return tmp_path / "record"


def test_after_success(tmp_path):
    records = [tmp_path / name for name in "abc"]
    reports = check_all({record: stdio("--children", "--record", record) for record in records})
    assert [(reports[record].status, survivors(record)) for record in records] == [("ok", [])] * 3


def test_but_not_another_servers_processes(record):
    async def outlast_a_check(session):
        await asyncio.to_thread(check, stdio())
        return survivors(record)

    assert len(in_session(stdio("--children", "--record", record), outlast_a_check)) == 3


@pytest.mark.real
def test_after_a_timeout_behind_a_shell_though_it_ignores_sigterm(record):
    server = stdio("--children", "--hang", "--stubborn", "--record", record)
    assert check(shell(f"{shlex.join([server.command, *server.args])}; true"), timeout=3).cause == "timeout"
    assert survivors(record) == []


def test_after_a_crash_that_leaves_a_child(record):
    assert check(shell(f"""sleep 60 >/dev/null 2>&1 & echo '{{"pid": '$!'}}' > {record}; exit 1""")).cause == "exited"
    eventually(lambda: not survivors(record), 5)


def test_after_the_callers_own_error(record):
    def on_report(name, report):
        eventually(record.exists)
        raise BrokenPipeError

    with pytest.raises(BrokenPipeError):
        check_all({1: shell("exit"), 2: stdio("--children", "--hang", "--record", record)}, on_report=on_report)
    assert survivors(record) == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_after_a_signal_even_a_repeated_one(record, number):
    server = stdio("--children", "--hang", "--record", record)
    code = f"""
import signal
from mcplumb_verifier.check import check
from mcplumb_verifier.launch import Stdio
signal.signal({number}, signal.SIG_DFL)
check(Stdio(**{server._asdict()!r}))
"""
    with subprocess.Popen([sys.executable, "-c", code]) as checker:
        eventually(record.exists)
        eventually(lambda: checker.send_signal(number) or checker.poll() is not None)
    assert checker.returncode == -number
    assert survivors(record) == []


def test_a_server_may_finish_its_own_clean_up(tmp_path):
    server = stdio()
    code = f"trap 'sleep 0.1; touch {tmp_path}/tidy; exit' TERM; {shlex.join([server.command, *server.args])}; sleep 60"
    assert check(shell(code)).status == "ok"
    assert (tmp_path / "tidy").exists()

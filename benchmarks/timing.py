"""Run whole processes in a scratch home, check what they did, and time them in turn."""

import json
import os
import shutil
import signal
import statistics
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

PATIENCE = 120  # Seconds, for one run.
FEWEST_ROUNDS, MOST_ROUNDS = 3, 41
OVERRUN = 4  # A row that has taken this many times its share of the time makes do with fewer rounds.


class Sample(NamedTuple):
    seconds: float
    megabytes: float  # The peak resident size of its largest process.


Trial = Callable[[], Sample]


class Failed(Exception):
    """A run did not do its job, so its time means nothing."""


class Home:
    """A user's home folder, in which commands run with no variables but `env`."""

    def __init__(self, path: Path, env: Mapping[str, str]) -> None:
        self.path = path
        self.env = {**env, "HOME": str(path)}
        self.cwd = path
        path.mkdir()

    def write(self, name: str, content: object) -> Path:
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)
        path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2, ensure_ascii=False))
        return path

    def enter_project(self) -> None:
        self.cwd = self.path / "project"
        (self.cwd / ".git").mkdir(parents=True)

    def run(self, *command: object, prints: Sequence[str] = (), until: str = "") -> Sample:
        """It must succeed and print each of `prints`. The clock stops at its exit, or when it has printed `until`."""
        peak = self.path.with_suffix(".peak")
        # A child of ours would report our own peak if that is higher, so GNU time stands between.
        words = ["time", "--quiet", "--format=%M", f"--output={peak}", *map(str, command)]
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        output, start, stop = [], time.perf_counter(), 0.0
        with subprocess.Popen(words, cwd=self.cwd, env=self.env, start_new_session=True, **streams) as process:
            watchdog = threading.Timer(PATIENCE, os.killpg, (process.pid, signal.SIGKILL))
            watchdog.daemon = True
            watchdog.start()
            while chunk := process.stdout.read1():
                output.append(chunk)
                if until and not stop and until.encode() in b"".join(output):
                    stop = time.perf_counter()
        seconds = (stop or time.perf_counter()) - start
        watchdog.cancel()

        self.output = b"".join(output).decode(errors="replace")
        missing = [text for text in (*prints, until) if text not in self.output]
        if process.returncode or missing:
            fault = f"exited with {process.returncode}" if process.returncode else f"did not print {missing[0]!r}"
            raise Failed(f"`{' '.join(words[4:])}` {fault}:\n{self.output[-2000:]}")
        return Sample(seconds, int(peak.read_text()) / 1024)

    def reads(self, *command: object, prints: Sequence[str] = (), until: str = "") -> Trial:
        return lambda: self.run(*command, prints=prints, until=until)

    def writes(self, *command: object, file: str, has: Sequence[str] = (), lacks: Sequence[str] = ()) -> Trial:
        """It must change `file`, so that it `has` and `lacks` these."""

        def content() -> str:
            return (self.path / file).read_text() if (self.path / file).exists() else ""

        def trial() -> Sample:
            before, sample, after = content(), self.run(*command), content()
            if after == before or not all(text in after for text in has) or any(text in after for text in lacks):
                raise Failed(f"`{' '.join(map(str, command))}` did not leave {file} as it should:\n{self.output}")
            return sample

        return self.afresh(trial)

    def afresh(self, trial: Trial) -> Trial:
        """Each run starts from the home as it is now."""
        saved = shutil.copytree(self.path, self.path.with_name(os.urandom(4).hex()))

        def restored() -> Sample:
            shutil.rmtree(self.path)
            shutil.copytree(saved, self.path)
            os.sync()  # Or a command that flushes its own file would also wait for the copy.
            return trial()

        return restored


def in_turn(trials: Sequence[Trial], seconds: float) -> list[Sample]:
    """Each trial's medians, from rounds of them all for about this long, so that a slow spell hits them alike."""
    rounds: list[list[Sample]] = []
    start = time.monotonic()
    while len(rounds) < MOST_ROUNDS:
        rounds.append([trial() for trial in trials])
        allowed = seconds * OVERRUN if len(rounds) < FEWEST_ROUNDS else seconds
        if time.monotonic() - start > allowed:
            break
    return [Sample(*map(statistics.median, zip(*samples, strict=True))) for samples in zip(*rounds, strict=True)]

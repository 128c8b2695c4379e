"""A project's files as git has them. Every clone has the same commits, so these mean the same on every machine."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from mcplumb_installer.files.documents import parse_document
from mcplumb_installer.host import Host

MAX_COMMITS = 20  # How far back we look, counting only the commits that changed the files.
_SECONDS = 20


def head(host: Host) -> str:
    """The commit that is checked out, if there is one."""
    return _git(host, "rev-parse", "--verify", "--quiet", "HEAD").decode().strip()


def earlier_hosts(host: Host, paths: Sequence[Path], since: str = "") -> Iterator[Host]:
    """The host with these files as each commit left them, newest first, back to the commit `since` and without it."""
    names = [f"./{path.relative_to(host.root).as_posix()}" for path in paths]
    limits = [f"--max-count={MAX_COMMITS}", "--ignore-missing", "HEAD"]
    if since:
        limits.append(f"^{since}")
    commits = _git(host, "rev-list", *limits, "--", *names).decode().split()
    if not commits:
        return
    requests = "".join(f"{commit}:{name}\n" for commit in commits for name in names)
    texts = _blobs(_git(host, "cat-file", "--batch", given=requests.encode()))
    for _ in commits:
        versions = {path: next(texts, None) for path in paths}
        yield host.with_documents([parse_document(path, text) for path, text in versions.items()])


def ignored(host: Host, paths: Sequence[Path]) -> set[Path]:
    """Those of the project's files that git neither tracks nor would offer to."""
    names = [f"./{path.relative_to(host.root).as_posix()}" for path in paths]
    command = "-c", "core.fsmonitor=false", "check-ignore", "--stdin", "-z"
    found = _git(host, *command, given="".join(f"{name}\0" for name in names).encode())
    return {host.root / name for name in found.decode().split("\0") if name}


def _blobs(output: bytes) -> Iterator[str | None]:
    """Each answer is a line that ends in a size and then that many bytes, or a line that ends in "missing"."""
    position = 0
    while position < len(output):
        end = output.index(b"\n", position)
        size = output[position:end].rpartition(b" ")[2]
        position = end + 1
        if size.isdigit():
            yield output[position : position + int(size)].decode(errors="replace")
            position += int(size) + 1
        else:
            yield None


def _git(host: Host, *arguments: str, given: bytes = b"") -> bytes:
    """What a command prints, or nothing where there is no git, no repository or no such commit."""
    checkout = host.find_upward(".git")
    is_repository = checkout and ((checkout / ".git").is_file() or (checkout / ".git/HEAD").exists())
    program = host.which("git") if is_repository else None
    if program is None:
        return b""
    import subprocess

    # A partial clone would fetch what it lacks, by a command that the repository's own settings choose.
    env = {**host.env, "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
    try:
        done = subprocess.run(
            [program, *arguments], cwd=host.root, env=env, input=given, capture_output=True, timeout=_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        return b""
    return done.stdout if done.returncode == 0 else b""

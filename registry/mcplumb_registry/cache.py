"""Files that can be fetched or made again, and that others must never see half-written."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mcplumb_installer.errors import Error


@contextmanager
def staged(destination: Path) -> Iterator[Path]:
    """A path beside the destination, which takes its place once the block has filled it."""
    from tempfile import TemporaryDirectory  # A search only reads.

    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=destination.parent, prefix=".") as scratch:
            # The name is random, so that no link in a bundle can lead out of it and back in.
            draft = Path(scratch, Path(scratch).name + destination.suffix)
            yield draft
            draft.replace(destination)
    except OSError as error:
        if not destination.is_dir():  # Otherwise another process has just unpacked the same bundle there.
            raise Error(f"Could not write {destination}: {error.strerror}.") from error

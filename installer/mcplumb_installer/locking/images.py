"""Containers, which are locked by their image's digest. That of an image for several platforms covers them all."""

import json
from pathlib import Path

from mcplumb_installer.errors import Error
from mcplumb_installer.locking.lockfile import Lock
from mcplumb_installer.locking.managers import LEAVE_OUT, Job, Refused, run_program
from mcplumb_installer.locking.request import request_of_run


def resolve(job: Job, folder: Path) -> Lock:
    """Pull the image, and see which digest its tag has today."""
    image = job.run.package
    if image.version.startswith("sha256:"):
        return Lock(request_of_run(job.run), image.version)

    engine = job.words[job.run.runner_at]
    platform = [f"{flag}={text}" for flag, text in job.run.options if flag == "--platform"]
    try:
        run_program(job, engine, ["pull", "--quiet", *platform, str(image)], folder)
    except Refused as refusal:
        raise Error(refusal.message, f"An image that was built here has no digest. {LEAVE_OUT}") from None
    inspected = json.loads(run_program(job, engine, ["image", "inspect", str(image)], folder).stdout)
    for reference in inspected[0].get("RepoDigests") or ():
        name, _, digest = reference.partition("@")
        # Docker leaves out the default registry, and Podman spells it out.
        if f"/{name}".endswith(f"/{image.name}") or image.name.endswith(f"/{name}"):
            return Lock(request_of_run(job.run), digest)
    raise Error(f"the image {image} has no digest in a registry, so its code cannot be locked", LEAVE_OUT)


def arguments(job: Job, digest: str) -> tuple[str, ...]:
    """The launch's arguments, with the image named by its digest."""
    words = list(job.words)
    words[job.run.package_at] = f"{job.run.package.name}@{digest}"
    return tuple(words[1:])

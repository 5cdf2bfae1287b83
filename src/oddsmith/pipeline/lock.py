"""One run at a time in a results folder, by a lock that dies with its process."""

import fcntl
import os
from pathlib import Path

from oddsmith.errors import InputError
from oddsmith.pipeline.keys import WORK


def lock_results(results: Path) -> None:
    """Held until the process ends, however it ends."""
    (results / WORK).mkdir(parents=True, exist_ok=True)
    descriptor = os.open(results / WORK / "lock", os.O_CREAT | os.O_RDWR, 0o666)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        raise InputError(
            f"another run is already working in {results.absolute().parent}, and holds its lock. "
            "Wait for it to end, or stop it."
        ) from None

"""One run at a time in a results folder, by a lock that dies with its process."""

import errno
import fcntl
import os
import socket
from functools import cache
from pathlib import Path

from oddsmith.errors import InputError
from oddsmith.results.store.receipts import WORK

_NO_LOCK = "ODDSMITH_NO_LOCK"
_UNSUPPORTED = (errno.ENOLCK, errno.ENOSYS, errno.ENOTSUP, errno.EINVAL)


def lock_results(results: Path) -> None:
    """Held until the process ends, however it ends."""
    if not os.environ.get(_NO_LOCK):
        _lock(results.absolute())


@cache  # A process that holds the lock may ask for it again.
def _lock(results: Path) -> None:
    path = results / WORK / "lock"
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(path, os.O_CREAT | os.O_RDWR, 0o666)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        os.close(descriptor)
        if isinstance(error, BlockingIOError):
            holder = path.read_text(errors="replace").strip() or "another process"
            raise InputError(
                f"another run is already working in {results.parent}: {holder} holds its lock. "
                "Wait for it to end, or stop it."
            ) from None
        if error.errno in _UNSUPPORTED:
            raise InputError(
                f"the file system of {results} has no file locks ({error.strerror}), so nothing "
                "would stop two runs from writing there at once. Move the project, or set "
                f"{_NO_LOCK}=1 in the environment and start one run at a time."
            ) from None
        raise
    os.ftruncate(descriptor, 0)
    os.write(descriptor, f"process {os.getpid()} on {socket.gethostname()}\n".encode())

"""Finding files, and writing them so that a failure never loses what was there."""

import fcntl
import hashlib
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import InputError, Unavailable


def write_atomically(files: Mapping[Path, str | Iterable[str]]) -> None:
    """No file is replaced until all the new ones are safely on disk. A text may come in pieces."""
    staged: dict[Path, Path] = {}
    path = None
    try:
        for path, text in files.items():
            target = path.resolve()  # write through a link, not over it
            target.parent.mkdir(parents=True, exist_ok=True)
            temporary = staged[target] = target.with_name(f".{target.name}.{os.getpid()}.tmp")
            with temporary.open(
                "w", encoding="utf-8", errors="backslashreplace", newline="\n"
            ) as file:
                file.writelines([text] if isinstance(text, str) else text)
                file.flush()
                os.fsync(file.fileno())
            if target.is_dir():
                raise InputError(f"cannot write {path}: it is a folder")
            if target.exists():
                temporary.chmod(target.stat().st_mode)
        for path, temporary in staged.items():
            temporary.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    finally:
        for temporary in staged.values():
            with suppress(OSError):
                temporary.unlink()


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """One process at a time. A folder, unlike a file that is replaced, stays the same thing."""
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def ensure_writable(folder: Path) -> None:
    """Refuse an output folder before a long run, not after it."""
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not existing.is_dir():
        raise InputError(f"cannot write into {folder}: {existing} is not a folder")
    if not os.access(existing, os.W_OK):
        raise InputError(f"cannot write into {folder}: permission denied")


def cache_folder() -> Path:
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute()
    folder = home / "kernelgate"
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        problem = f"cannot make the cache {folder} ({error.strerror}); set XDG_CACHE_HOME"
        raise Unavailable(problem) from None
    return folder


def source_digest(*parts: str) -> bytes:
    """Of some of kernelgate's own folders and the interpreter, for the key of a cache."""
    package = Path(__file__).parent.parent
    sources = sorted(str(file) for part in parts for file in (package / part).rglob("*.py"))
    code = b"".join(Path(file).read_bytes() for file in sources)
    return hashlib.sha256(sys.version.encode() + code).digest()


def within(folder: Path, written: str) -> Path:
    """A path from a case file or a config, which may have been typed on Windows."""
    path = folder / Path(written).expanduser()
    return path if path.exists() else folder / Path(written.replace("\\", "/")).expanduser()

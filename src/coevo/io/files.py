"""Opening files, so that errors name them and outputs appear whole or not at all."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from coevo.errors import InputError

FilePath = str | os.PathLike[str]

COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")


@contextmanager
def naming(path: FilePath) -> Iterator[None]:
    """Put the file's name before any refusal."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{os.fspath(path)}: {error}") from None


def read_text(path: FilePath) -> str:
    """A UTF-8 file, compressed or not, with ``\\n`` for line ends. ``-`` is standard input."""
    from xopen import xopen

    try:
        with xopen(os.fspath(path), "rt", encoding="utf-8-sig", threads=0) as stream:
            return stream.read()
    except UnicodeDecodeError:
        raise InputError("not UTF-8 text; save it as plain text with the UTF-8 encoding") from None
    except MemoryError:
        raise
    except Exception as error:  # each decompressor has error types of its own
        raise InputError(f"cannot be read: {getattr(error, 'strerror', 0) or error}") from None


def format_suffix(path: FilePath) -> str:
    """The suffix that names the format, before any that names a compression."""
    path = Path(path)
    return (path.with_suffix("") if path.suffix in COMPRESSIONS else path).suffix.lower()


def require_writable(path: FilePath) -> None:
    target = Path(path).resolve()
    if target.is_dir():
        raise InputError(f"{path}: cannot be written: it is a folder")
    if not target.parent.is_dir():
        raise InputError(f"{path}: cannot be written: no such folder")
    if not os.access(target if target.exists() else target.parent, os.W_OK):
        raise InputError(f"{path}: cannot be written: permission denied")


@contextmanager
def writing(path: FilePath) -> Iterator[IO[Any]]:
    """A binary stream, compressed by the name's suffix, that replaces `path` once it is whole."""
    from xopen import xopen

    require_writable(path)
    given, target = Path(path), Path(path).resolve()
    is_device = given.exists() and not given.is_file()
    draft = given if is_device else target.with_name(f".coevo-{os.urandom(6).hex()}{given.suffix}")
    try:
        with xopen(draft, "wb", threads=0) as stream:
            yield stream
        if not is_device:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror or error}") from None
    finally:
        if not is_device:
            draft.unlink(missing_ok=True)


def write_together(writers: Mapping[str, Callable[[IO[bytes]], object]]) -> None:
    """Write several files, and replace none until all are written."""
    with ExitStack() as drafts:
        for path, write in writers.items():
            stream = drafts.enter_context(writing(path))
            write(stream)
            stream.flush()

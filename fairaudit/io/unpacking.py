"""Makes a plain file of standard input, a pipe, a compressed file or an archive."""

import re
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path, PurePosixPath
from typing import IO

from fairaudit.errors import FairauditError, listing, quoted
from fairaudit.input_checks import InputCheck, note
from fairaudit.io.tempfiles import TemporaryFolder

COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
OTHER_ARCHIVES = (".tar", ".tgz", ".7z", ".rar")
# Real tables shrink 5 to 50 times. Any file may unpack to this size; past it, only by MAX_RATIO.
MAX_FREE_BYTES = 1_000_000_000
MAX_RATIO = 200
MAX_LAYERS = 3
CHUNK = 1 << 20
# How each format begins, for data that comes without a name.
SIGNATURES = {
    ".gz": rb"\x1f\x8b",
    ".bz2": rb"BZh\d1AY",
    ".xz": rb"\xfd7zXZ",
    ".zst": rb"\x28\xb5\x2f\xfd",
    ".zip": rb"PK\x03\x04",
    ".xls": rb"\xd0\xcf\x11\xe0",
    ".parquet": rb"PAR1[\x00-\x1f]",
    ".feather": rb"ARROW1\x00",
    ".dta": rb"<stata_dta>",
    ".sav": rb"\$FL[23]@",
    ".jsonl": rb'(\xef\xbb\xbf)?\s*\{\s*"',
    ".json": rb'(\xef\xbb\xbf)?\s*\[\s*\{\s*"',
}
WORKBOOK_PARTS = {"xl/workbook.xml": ".xlsx", "xl/workbook.bin": ".xlsb", "META-INF/manifest.xml": ".ods"}
NO_DATA = r"(?i)(^|/)(\.[^./]|__MACOSX/|readme|licen[cs]e)|(/|\.md|\.pdf|\.html?|\.docx?|\.names)$"


def unpacked(given: Path, name: str, temporary_folder: TemporaryFolder) -> tuple[Path, str, list[InputCheck]]:
    """Unpack the input, and return the plain file, the suffix of its format, and what was noticed."""
    path, title = given, given.name
    checks: list[InputCheck] = []
    if str(given) == "-" or not given.is_file():
        with temporary_folder.file("input") as path, _stream(given) as stream, path.open("wb") as copy:
            while chunk := stream.read(CHUNK):
                copy.write(chunk)
    for layer in range(MAX_LAYERS + 1):
        suffix = Path(title).suffix.lower() or suffix_by_content(path)
        if suffix in OTHER_ARCHIVES:
            raise FairauditError(f"{name} is a {suffix} archive, which is not read.", "Unpack it, and name the file.")
        if suffix not in (*COMPRESSED, ".zip"):
            return path, suffix, checks
        with ExitStack() as stack:
            packed = stack.enter_context(path.open("rb"))
            path = stack.enter_context(temporary_folder.file(f"layer{layer}"))
            stack.enter_context(_damage_as_os_error())
            if suffix == ".zip":
                from zipfile import ZipFile

                archive = stack.enter_context(ZipFile(packed))
                if kinds := [kind for part, kind in WORKBOOK_PARTS.items() if part in archive.namelist()]:
                    return Path(packed.name), kinds[0], checks
                member = _data_member(archive.namelist(), name)
                plain, title = stack.enter_context(archive.open(member)), PurePosixPath(member).name
                checks.append(note("archive_member", f"Read {quoted(member)} from the archive."))
            else:
                from xopen import xopen

                plain, title = stack.enter_context(xopen(packed, "rb", threads=0)), Path(title).stem
            _copy_within_limit(plain, packed, path, name)
    raise FairauditError(f"{name} is packed more than {MAX_LAYERS} times over.", "Unpack it, and name the file.")


def _stream(given: Path) -> AbstractContextManager[IO[bytes]]:
    return nullcontext(sys.stdin.buffer) if str(given) == "-" else given.open("rb")


def suffix_by_content(path: Path) -> str:
    """The suffix of the format that the file starts as, or none."""
    with path.open("rb") as file:
        head = file.read(64)
    return next((suffix for suffix, signature in SIGNATURES.items() if re.match(signature, head)), "")


def _data_member(members: list[str], name: str) -> str:
    data = [member for member in members if not re.search(NO_DATA, member)]
    if len(data) != 1:
        raise FairauditError(
            f"{name} must hold one data file, but it has {listing(data)}.", "Unpack it, and name the file to read."
        )
    return data[0]


def _copy_within_limit(plain: IO[bytes], packed: IO[bytes], path: Path, name: str) -> None:
    with path.open("wb") as copy:
        while chunk := plain.read(CHUNK):
            copy.write(chunk)
            if copy.tell() > max(MAX_FREE_BYTES, MAX_RATIO * packed.tell()):
                raise FairauditError(
                    f"{name} unpacks to over {MAX_FREE_BYTES:,} bytes, and over {MAX_RATIO} times its size.",
                    "If it really is a table, unpack it yourself and name the plain file.",
                )


@contextmanager
def _damage_as_os_error() -> Iterator[None]:
    try:
        yield
    except (OSError, FairauditError):
        raise
    except Exception as error:  # Each decompressor has its own class for a damaged stream.
        raise OSError(str(error) or "it is damaged") from error

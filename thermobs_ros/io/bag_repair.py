"""Rescues what a recorder wrote before it lost power. The rescued copy is a new file; the original is only read."""

import bz2
import shutil
import sqlite3
import struct
from collections.abc import Iterator
from contextlib import closing, suppress
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

import lz4.frame
from rosbags.rosbag1 import Writer
from rosbags.typesys.msg import normalize_msgtype

_MCAP_MAGIC = b"\x89MCAP0\r\n"
_MCAP_FOOTER = struct.pack("<BQ20x", 2, 20) + _MCAP_MAGIC  # with no summary, so that readers scan the records
_MCAP_DATA_RECORDS = (1, 3, 4, 5, 6, 7, 9, 12)
_ROS1_MAGIC = b"#ROSBAG V2.0\n"
_ROS1_MESSAGE, _ROS1_CHUNK, _ROS1_CONNECTION = b"\x02", b"\x05", b"\x07"
_MAX_RECORD_BYTES = 1 << 30


def rescue(path: Path, folder: Path) -> Path:
    suffix = next(suffix for suffix in reversed(path.suffixes) if suffix in _RESCUERS)
    copy = folder / f"rescued_{path.stem}{suffix}"
    _RESCUERS[suffix](path, copy)
    return copy


def _rescue_mcap(path: Path, copy: Path) -> None:
    with path.open("rb") as source, copy.open("wb") as out:
        out.write(source.read(len(_MCAP_MAGIC)))
        while len(head := source.read(9)) == 9:
            kind, size = struct.unpack("<BQ", head)
            if kind not in _MCAP_DATA_RECORDS or size > _MAX_RECORD_BYTES or len(body := source.read(size)) < size:
                break
            out.write(head + body)
        out.write(_MCAP_FOOTER)


def _rescue_sqlite(path: Path, copy: Path) -> None:
    """Copies rows until the first missing page."""
    with (
        closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as source,
        closing(sqlite3.connect(copy)) as out,
        out,
    ):
        source.execute("PRAGMA writable_schema=ON")  # or SQLite refuses a file shorter than its header says
        for table, definition in source.execute("SELECT name, sql FROM sqlite_master WHERE type='table'").fetchall():
            if table in ("schema", "metadata", "topics", "message_definitions", "messages"):
                out.execute(definition)
                with suppress(sqlite3.DatabaseError):
                    for row in source.execute(f"SELECT * FROM {table}"):
                        out.execute(f"INSERT INTO {table} VALUES ({','.join('?' * len(row))})", row)


def with_journal(path: Path, folder: Path) -> Path:
    """A copy of a database with its write-ahead log merged in, which a read-only reader would ignore."""
    copy = Path(shutil.copyfile(path, folder / f"merged_{path.name}"))
    shutil.copyfile(f"{path}-wal", f"{copy}-wal")
    with closing(sqlite3.connect(copy)) as database:
        database.execute("PRAGMA journal_mode=DELETE")
    return copy


def _rescue_ros1(path: Path, copy: Path) -> None:
    with path.open("rb") as source, Writer(copy) as out:
        if source.read(len(_ROS1_MAGIC)) != _ROS1_MAGIC:
            raise ValueError("it does not start as a ROS 1 bag does")
        connections = {}
        for header, body in _ros1_records(source):
            if header[b"op"] == _ROS1_CONNECTION and header[b"conn"] not in connections:
                about = {key: value.decode() for key, value in _ros1_fields(body).items()}
                connections[header[b"conn"]] = out.add_connection(
                    header[b"topic"].decode(),
                    normalize_msgtype(about[b"type"]),
                    msgdef=about[b"message_definition"],
                    md5sum=about[b"md5sum"],
                    callerid=header[b"conn"].hex(),
                )
            elif header[b"op"] == _ROS1_MESSAGE:
                seconds, nanoseconds = struct.unpack("<II", header[b"time"])
                out.write(connections[header[b"conn"]], seconds * 10**9 + nanoseconds, body)


def _ros1_records(source: BinaryIO) -> Iterator[tuple[dict[bytes, bytes], bytes]]:
    """Whole records, from inside the chunks too, up to the first damage."""
    with suppress(ValueError, OSError, RuntimeError, KeyError):
        while True:
            header = _ros1_fields(_sized(source))
            if header[b"op"] != _ROS1_CHUNK:
                yield header, _sized(source)
            elif header[b"compression"] == b"none":
                source.read(4)  # its records follow, even if its size was never filled in
            else:
                yield from _ros1_records(
                    BytesIO(
                        (bz2.decompress if header[b"compression"] == b"bz2" else lz4.frame.decompress)(_sized(source))
                    )
                )


def _ros1_fields(block: bytes) -> dict[bytes, bytes]:
    source, fields = BytesIO(block), {}
    while source.tell() < len(block):
        name, _, fields[name] = _sized(source).partition(b"=")
    return fields


def _sized(source: BinaryIO) -> bytes:
    head = source.read(4)
    size = int.from_bytes(head, "little")
    if len(head) < 4 or size > _MAX_RECORD_BYTES or len(block := source.read(size)) < size:
        raise ValueError("cut short")
    return block


_RESCUERS = {".mcap": _rescue_mcap, ".db3": _rescue_sqlite, ".bag": _rescue_ros1}

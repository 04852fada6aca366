"""Keep the broker's records in an SQLite file."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import orjson

from snsfilter.base.errors import InputError, Span
from snsfilter.broker.store import Record, Store, Stored
from snsfilter.sns import RequestError

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"snsf")
_SCHEMA = f"""
BEGIN;
CREATE TABLE records (number INTEGER PRIMARY KEY, kind TEXT NOT NULL, record BLOB NOT NULL);
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_SAVE = "INSERT OR REPLACE INTO records VALUES (?, ?, ?)"
_DELETE = "DELETE FROM records WHERE number = ?"


class FileStore(Store):
    """A commit reaches the operating system before it returns, so it outlives the process.

    It is not forced to the disk: a power cut may lose the last commits, but not the file.
    """

    def __init__(self, path: str) -> None:
        super().__init__()
        self._span = Span(path)
        self._saved: dict[int, Stored] = {}
        self._deleted: dict[int, Stored] = {}
        self._afterwards: list[tuple[Callable[[Any], object], object]] = []
        # It holds messages and the signing key, so a new file is for its owner alone.
        with suppress(FileExistsError):
            os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_RDWR, 0o600))
        try:
            self._file = sqlite3.connect(
                os.path.abspath(path), timeout=0, isolation_level=None, check_same_thread=False
            )
        except sqlite3.Error as error:
            raise self._unusable(error) from error
        try:
            self._prepare()
        except BaseException as error:
            self._file.close()
            if isinstance(error, sqlite3.Error):
                raise self._unusable(error) from error
            raise

    def _prepare(self) -> None:
        self._file.execute("PRAGMA locking_mode = EXCLUSIVE")
        is_new = not self._value("SELECT count(*) FROM sqlite_master")
        if not is_new and self._value("PRAGMA application_id") != _APPLICATION_ID:
            raise InputError("this is another program's database; choose a new file", self._span)
        if not is_new and (version := self._value("PRAGMA user_version")) > FORMAT_VERSION:
            raise InputError(
                f"its format is version {version}, and this snsfilter reads up to "
                f"{FORMAT_VERSION}; upgrade snsfilter",
                self._span,
            )
        self._file.execute("PRAGMA journal_mode = WAL")
        self._file.execute("PRAGMA synchronous = NORMAL")
        self._file.execute("PRAGMA wal_autocheckpoint = 4000")  # Each one waits for the disk.
        self._file.execute("PRAGMA secure_delete = FAST")  # Some builds write zeros over each page.
        self._file.executescript(_SCHEMA if is_new else "BEGIN IMMEDIATE; COMMIT;")
        self._number_from(self._value("SELECT max(number) FROM records") or 0)

    def _value(self, query: str, *arguments: object) -> Any:
        row = self._file.execute(query, arguments).fetchone()
        return row and row[0]

    def _unusable(self, error: sqlite3.Error) -> InputError:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            return InputError("another process is using this data file", self._span)
        return InputError(f"cannot be used as a data file: {error}", self._span)

    def save(self, thing: Stored) -> None:
        self._saved[thing.number] = thing
        if self._deleted:
            self._deleted.pop(thing.number, None)

    def delete(self, thing: Stored) -> None:
        self._deleted[thing.number] = thing
        self._saved.pop(thing.number, None)

    def then(self, action: Callable[[Any], object], argument: object) -> None:
        self._afterwards.append((action, argument))

    def commit(self) -> None:
        afterwards, self._afterwards = self._afterwards, []
        if self._saved or self._deleted:
            saved, deleted, self._saved, self._deleted = self._saved, self._deleted, {}, {}
            try:
                self._write(saved.values(), deleted)
            except (sqlite3.Error, orjson.JSONEncodeError) as error:
                self._undo(saved | deleted)
                cause = f"The data file cannot be written ({error}), so nothing was changed."
                raise RequestError(cause, "InternalError", 500) from error
        for action, argument in afterwards:
            action(argument)

    def _write(self, saved: Iterable[Stored], deleted: dict[int, Stored]) -> None:
        rows = [(thing.number, thing.kind, orjson.dumps(thing.record())) for thing in saved]
        file = self._file
        if len(rows) == 1 and not deleted:
            file.execute(_SAVE, rows[0])
            return
        file.execute("BEGIN")
        if deleted:
            file.executemany(_DELETE, zip(deleted))
        if rows:
            file.executemany(_SAVE, rows)
        file.execute("COMMIT")

    def _undo(self, touched: dict[int, Stored]) -> None:
        self._file.rollback()
        query = "SELECT record FROM records WHERE number = ?"
        kept = {number: self._value(query, number) for number in sorted(touched)}
        # What is new goes first, and before its owner: it may have taken the name of something old.
        for number in reversed(kept):
            if kept[number] is None:
                self.restorers[touched[number].kind](number, None)
        for number, record in kept.items():
            if record is not None:
                self.restorers[touched[number].kind](number, orjson.loads(record))
        self._saved, self._deleted = {}, {}

    def load(self) -> None:
        try:
            for number, kind, text in self._file.execute("SELECT * FROM records ORDER BY number"):
                self._restore(number, kind, orjson.loads(text))
        except sqlite3.Error as error:
            raise self._unusable(error) from error
        except orjson.JSONDecodeError as error:
            raise InputError("the data file is damaged", self._span) from error

    def _restore(self, number: int, kind: str, record: Record) -> None:
        try:
            self.restorers[kind](number, record)
        except (LookupError, TypeError, ValueError) as error:
            raise InputError(f"record {number} of the data file is damaged", self._span) from error

    def close(self) -> None:
        self._file.close()

import os
import sqlite3
from contextlib import closing

import pytest

from snsfilter import InputError
from snsfilter.broker.clock import Clock
from snsfilter.broker.core import Broker
from snsfilter.broker.file_store import FORMAT_VERSION, FileStore


def execute(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as file:
        return file.execute(statement).fetchone()


@pytest.fixture
def path(tmp_path):
    return str(tmp_path / "data.db")


def test_file_carries_its_version_and_a_later_one_is_refused(path):
    FileStore(path).close()
    assert execute(path, "PRAGMA user_version") == (FORMAT_VERSION,)
    execute(path, f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    with pytest.raises(InputError, match="upgrade snsfilter"):
        FileStore(path)


def test_another_programs_file_is_refused_and_left_alone(tmp_path):
    database, notes = tmp_path / "shop.db", tmp_path / "notes.txt"
    execute(database, "CREATE TABLE orders (id)")
    notes.write_text("not a database\n" * 20)
    for file, cause in ((database, "another program's"), (notes, "not a database")):
        before = file.read_bytes()
        with pytest.raises(InputError, match=cause):
            FileStore(str(file))
        assert file.read_bytes() == before


def test_one_file_serves_one_endpoint(path):
    for _ in ("new", "existing"):
        with closing(FileStore(path)), pytest.raises(InputError, match="another process"):
            FileStore(path)


def test_damaged_record_is_named(path):
    FileStore(path).close()
    execute(path, "INSERT INTO records VALUES (7, 'queue', '[]')")
    with closing(FileStore(path)) as store:
        Broker(Clock(), store)
        with pytest.raises(InputError, match="record 7"):
            store.load()


@pytest.mark.skipif(os.name != "posix", reason="modes")
def test_new_file_is_private(path):
    FileStore(path).close()
    assert os.stat(path).st_mode & 0o077 == 0

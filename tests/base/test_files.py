import os

import pytest

from snsfilter import InputError
from snsfilter.base.files import check_output, replacing


def test_replaces_the_file_and_keeps_its_mode(tmp_path):
    path = tmp_path / "report"
    path.write_text("old")
    path.chmod(0o600)
    with replacing(path) as file:
        file.write("né\n")
    assert path.read_bytes() == "né\n".encode()
    assert path.stat().st_mode & 0o777 == 0o600
    assert list(tmp_path.iterdir()) == [path]


def test_an_interruption_leaves_the_old_file_and_no_draft(tmp_path):
    def interrupted():
        with replacing(path) as file:
            file.write("new")
            raise KeyboardInterrupt

    path = tmp_path / "report"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_writes_through_a_link(tmp_path):
    (tmp_path / "link").symlink_to("report")
    with replacing(tmp_path / "link") as file:
        file.write("new")
    assert (tmp_path / "report").read_text() == "new"


@pytest.mark.skipif(not os.path.exists("/dev/fd"), reason="needs /dev/fd")
def test_joins_a_stream_that_is_redirected_to_a_file(tmp_path, capfd):
    (tmp_path / "link").symlink_to("/dev/stdout")
    with (tmp_path / "log").open("w") as log:
        for path, descriptor in [
            ("/dev/stdout", 1),
            (tmp_path / "link", 1),
            ("/dev/stderr", 2),
            (f"/dev/fd/{log.fileno()}", log.fileno()),
        ]:
            os.write(descriptor, b"<")
            with replacing(path) as file:
                file.write("new")
            os.write(descriptor, b">")
    assert capfd.readouterr() == ("<new><new>", "<new>")
    assert (tmp_path / "log").read_text() == "<new>"


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_writes_into_a_named_pipe(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        with replacing(path) as file:
            file.write("new")
        assert reader.read() == "new"
    assert path.is_fifo()


def test_an_error_names_the_file_and_not_the_draft(tmp_path):
    path = tmp_path / "missing" / "report"
    with pytest.raises(FileNotFoundError) as caught, replacing(path):
        pass
    assert caught.value.filename == str(path)


def test_a_report_replaces_only_a_report(tmp_path):
    for name, text in {"old.xml": "old", "page": "<html>", "data": "{}", "in.html": "{}"}.items():
        (tmp_path / name).write_text(text)
    for name in ("old.xml", "page", "new", "new.html"):
        check_output(tmp_path / name, [tmp_path / "in.html", "-", "s3://bucket/key"])
    for name in ("data", "in.html", "new.YAML"):
        with pytest.raises(InputError, match="an input"):
            check_output(tmp_path / name, [tmp_path / "in.html"])
    with pytest.raises(InputError, match="exists already"):
        check_output(tmp_path / "old.xml")

"""Each kind of place that output can go to. A limit on the size of files stands for a full disk."""

import os
import resource
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from support import command

PROGRAM = "func.func @main() -> tensor<600xi32> {{ %0 = arith.constant dense<{}> : tensor<600xi32>  return %0 : tensor<600xi32> }}"
TEXT = PROGRAM.format([*range(600)])
BIN = Path(sys.executable).parent
WRITERS = pytest.mark.parametrize("writer", [("pyopt", "-o"), ("pyopt-run", "--output")], ids=lambda each: each[0])
# Root may write anywhere, unless it gives that up.
AS_A_USER = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.getuid() == 0 else []
as_a_user = pytest.mark.skipif(bool(AS_A_USER) and not shutil.which("setpriv"), reason="REQUIRES: setpriv, as root")


def write(path, writer=("pyopt", "-o"), prefix=(), room=resource.RLIM_INFINITY, **options):
    return subprocess.run(
        [*prefix, BIN / writer[0], writer[1], path],
        input=TEXT.encode(),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        **{
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "env": {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
            **options,
        },
    )


def is_whole(data):
    return data.endswith(b"}\n\n") or (data.startswith(b"\x93NUMPY") and len(data) == 128 + 2400)


def refuses(done, reason):
    return (
        done.returncode == 1
        and done.stderr.startswith(b"error: cannot write")
        and done.stderr.endswith(f": {reason}\n".encode())
    )


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old").write_text("old")
    return tmp_path / "old"


def test_the_input_is_replaced_only_on_success(old):
    old.write_text(TEXT)
    assert command("pyopt", "-o", old, stdin="nonsense").returncode == 1
    assert old.read_text() == TEXT
    assert command("pyopt", old, "-o", old).returncode == 0
    assert is_whole(old.read_bytes())


@WRITERS
@pytest.mark.parametrize("exists", [True, False])
def test_a_symlink_stays_one(old, writer, exists):
    link = old.with_name("link")
    link.symlink_to("old")
    if not exists:
        old.unlink()
    assert write(link, writer).returncode == 0
    assert link.is_symlink() and is_whole(old.read_bytes())
    assert sorted(os.listdir(old.parent)) == ["link", "old"]


@WRITERS
def test_every_name_of_a_file_sees_the_new_content(old, writer):
    old.write_text("longer " * 2000)
    os.link(old, old.with_name("other"))
    assert write(old, writer).returncode == 0
    assert is_whole(old.with_name("other").read_bytes())


def test_the_mode_and_owner_stay_and_the_time_moves(old):
    owner = (12345, 12345) if os.getuid() == 0 else (os.getuid(), os.getgid())
    os.chown(old, *owner)
    old.chmod(0o750)
    os.utime(old, (1, 1))
    assert write(old).returncode == 0
    found = old.stat()
    assert (stat.S_IMODE(found.st_mode), found.st_uid, found.st_gid) == (0o750, *owner)
    assert found.st_mtime > 1


def test_a_new_file_follows_the_umask_and_may_have_the_longest_name(tmp_path):
    assert write(tmp_path / ("世" * 85), umask=0o027).returncode == 0
    assert [stat.S_IMODE(each.stat().st_mode) for each in tmp_path.iterdir()] == [0o640]


@as_a_user
@WRITERS
def test_a_read_only_file_is_refused(old, writer):
    old.chmod(0o444)
    assert refuses(write(old, writer, AS_A_USER), "Permission denied")
    assert (old.read_text(), os.listdir(old.parent)) == ("old", ["old"])


@as_a_user
def test_a_file_in_a_read_only_folder_is_written(old):
    old.parent.chmod(0o555)
    assert refuses(write(old.with_name("new"), prefix=AS_A_USER), "Permission denied")
    assert write(old, prefix=AS_A_USER).returncode == 0
    assert is_whole(old.read_bytes())


@WRITERS
@pytest.mark.parametrize("content", ["old", "longer " * 2000], ids=["short", "long"])
@pytest.mark.parametrize("names", [["old"], ["old", "other"]], ids=["replaced", "overwritten"])
def test_a_full_disk_keeps_the_old_content(old, writer, content, names):
    old.write_text(content)
    for name in names[1:]:
        os.link(old, old.with_name(name))
    assert refuses(write(old, writer, room=1000), "File too large")
    assert (old.read_text(), sorted(os.listdir(old.parent))) == (content, names)


def test_a_full_disk_leaves_no_new_file(tmp_path):
    assert refuses(write(tmp_path / "new", room=1000), "File too large")
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize(
    "flags",
    [
        ("pyopt", "--cse"),
        ("pyopt", "--help"),
        ("pyopt", "--list-passes"),
        ("pyopt-run", "--json"),
        ("pyopt-run", "--check-leaks"),
    ],
)
def test_standard_output_on_a_full_disk(old, flags):
    with old.open("w") as stream:
        assert refuses(write("-", flags, room=100, stdout=stream), "File too large")


@pytest.mark.parametrize(
    ("closing", "code", "error"), [(">&-", 1, "error: cannot write the output: Bad file descriptor\n"), ("2>&-", 0, "")]
)
def test_a_stream_that_was_closed(closing, code, error):
    done = subprocess.run(["sh", "-c", f'"$0" {closing}', BIN / "pyopt"], input=TEXT, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (code, error)


@WRITERS
def test_a_named_pipe(tmp_path, writer):
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        assert write(pipe, writer).returncode == 0
        assert is_whole(reader.read())
    assert pipe.is_fifo()


def test_devices(tmp_path):
    try:
        for name in ("null", "full"):
            os.mknod(tmp_path / name, stat.S_IFCHR | 0o600, os.stat(f"/dev/{name}").st_rdev)
            (tmp_path / name).open("w").close()
    except OSError:
        pytest.skip("REQUIRES: the right to make device nodes")
    assert write(tmp_path / "null").returncode == 0
    assert refuses(write(tmp_path / "full"), "No space left on device")
    assert all(each.is_char_device() for each in tmp_path.iterdir())


def test_a_name_for_standard_output_writes_where_the_shell_has_got_to(old):
    old.with_name("stdout").symlink_to("/dev/fd/1")
    with old.open("wb", buffering=0) as stream:
        stream.write(b"before\n")
        assert write(old.with_name("stdout"), stdout=stream).returncode == 0
        stream.write(b"after")
    assert old.read_bytes() == b"before\n" + write(old.with_name("stdout")).stdout + b"after"
    assert is_whole(old.read_bytes().removesuffix(b"after"))


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        (".", "Is a directory"),
        ("", "No such file or directory"),
        ("new/", "No such file or directory"),
        ("no/new", "No such file or directory"),
        ("old/new", "Not a directory"),
        ("loop", "Too many levels of symbolic links"),
    ],
)
def test_names_that_can_be_no_file(old, path, reason):
    old.with_name("loop").symlink_to("loop")
    assert refuses(write(path, cwd=old.parent), reason)
    assert sorted(os.listdir(old.parent)) == ["loop", "old"]

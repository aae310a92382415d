"""`sayso undo`, on the snapshots that the hook keeps."""

import json
import os

import pytest

from harness import Gate
from hook_hosts import HOOK_POLICY, Host

OLD = b"\xef\xbb\xbfold\r\n\x00\xff"


@pytest.fixture(scope="module")
def undo_gate():
    with Gate(HOOK_POLICY, people={}) as gate:
        yield gate


@pytest.fixture
def host(undo_gate, tmp_path):
    return Host("claude-code", undo_gate, tmp_path)


@pytest.fixture
def file(host):
    path = host.workspace / "naïve notes.txt"
    path.write_bytes(OLD)
    return path


def run_tool(host, tool, tool_input, effect):
    """Returns the id of the call's request."""
    known = {request["id"] for request in host.requests()}
    assert host.before(tool_input, tool).warning == ""
    effect()
    assert host.after(tool_input, tool).warning == ""
    [new] = {request["id"] for request in host.requests()} - known
    return new


def write(host, path, text):
    return run_tool(host, "Write", {"file_path": str(path), "content": text}, lambda: path.write_text(text))


def listed(host):
    return [change["request"] for change in json.loads(host.undo("--json").stdout)["changes"]]


@pytest.mark.parametrize(
    ("name", "tool", "key"),
    [
        ("claude-code", "Edit", "file_path"),
        ("claude-code", "NotebookEdit", "notebook_path"),
        ("gemini", "replace", "file_path"),
        ("cursor", "Write", "file_path"),
        ("pi", "edit", "path"),
    ],
)
def test_an_edit_is_undone_once_with_its_bytes_and_mode(undo_gate, tmp_path, file, name, tool, key):
    host = Host(name, undo_gate, tmp_path)
    file.chmod(0o751)
    request = run_tool(host, tool, {key: file.name}, lambda: file.write_text("new"))
    assert request[-8:] in host.undo().stdout
    assert host.undo(request[-8:]).returncode == 0
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (OLD, 0o751)
    assert "no snapshot" in host.undo(request).stderr


def test_edits_are_undone_from_the_last_and_a_new_file_is_removed(host):
    path = host.workspace / "new.txt"
    first, second = write(host, path, "one"), write(host, path, "two")
    assert set(listed(host)) == {first, second}
    refused = host.undo(first)
    assert (refused.returncode, path.read_text()) == (1, "two")
    assert "has changed since" in refused.stderr
    host.undo(second)
    assert path.read_text() == "one"
    host.undo(first)
    assert not path.exists()


def test_an_undo_can_be_undone_so_work_done_during_the_call_is_not_lost(host, file):
    host.before({"file_path": str(file)}, "Edit")
    file.write_text("typed while the host's prompt was open")
    host.after({"file_path": str(file)}, "Edit", failed=True)
    redo = json.loads(host.undo(listed(host)[0], "--json").stdout)["redo"]
    assert (file.read_bytes(), listed(host)) == (OLD, [redo])
    assert "brings it back" in host.undo(redo).stdout
    assert file.read_text() == "typed while the host's prompt was open"


def test_a_patch_is_undone_whole_or_not_at_all(undo_gate, tmp_path, file):
    host = Host("codex", undo_gate, tmp_path)
    added, moved, gone = (host.workspace / name for name in ("added", "moved", "gone"))
    gone.write_text("was here")
    patch = (
        f"*** Begin Patch\r\n*** Add File: added\r\n+x\n*** Update File: {file.name}\n*** Move to: moved\n"
        f"\u3000*** Delete File: {gone}\n*** End Patch"
    )
    request = run_tool(
        host, "apply_patch", {"command": patch}, lambda: (added.write_text("x"), file.rename(moved), gone.unlink())
    )
    gone.write_text("made again")
    assert host.undo(request).returncode == 1
    assert (added.exists(), file.exists()) == (True, False)
    gone.unlink()
    assert host.undo(request).returncode == 0
    assert {path.name: path.read_bytes() for path in host.workspace.iterdir()} == {file.name: OLD, "gone": b"was here"}


def test_an_edit_through_a_link_restores_its_target(host, file):
    link = host.workspace / "link"
    link.symlink_to(file)
    host.undo(write(host, link, "new"))
    assert (link.is_symlink(), file.read_bytes()) == (True, OLD)


def test_a_link_made_later_does_not_redirect_an_undo(host):
    folder, elsewhere = host.workspace / "folder", host.workspace / "elsewhere"
    folder.mkdir()
    request = write(host, folder / "file", "new")
    folder.rename(elsewhere)
    folder.symlink_to(elsewhere)
    assert (host.undo(request).returncode, (elsewhere / "file").read_text()) == (1, "new")


def test_a_call_that_has_not_ended_or_changed_nothing_has_no_undo(host, file):
    host.before({"file_path": str(file)}, "Write")
    request = host.requests()[0]["id"]
    assert "has not said that this call ended" in host.undo(request).stderr
    host.after({"file_path": str(file)}, "Write", failed=True)
    assert "no snapshot" in host.undo(request).stderr
    assert listed(host) == []


def test_what_cannot_be_kept_is_said_before_the_call(host, file):
    os.truncate(file, 9 << 20)
    os.mkfifo(host.workspace / "pipe")
    for path, cause in [(file.name, "over 8 MiB"), ("pipe", "not a regular file")]:
        heard = host.before({"file_path": path}, "Write")
        assert heard.ruling == "pass"
        assert cause in heard.warning


def test_snapshots_are_private_and_a_damaged_one_restores_nothing(host, file):
    request = write(host, file, "new")
    snapshot = host.home / ".local/state/sayso/undo" / request
    assert [path.stat().st_mode & 0o777 for path in (snapshot, snapshot.parent)] == [0o600, 0o700]
    snapshot.write_bytes(snapshot.read_bytes().replace(b"old\r", b"odd\r"))
    assert "damaged" in host.undo(request).stderr
    assert file.read_text() == "new"


@pytest.mark.parametrize(
    ("count", "size", "age", "left"), [(510, 1, 60, 500), (5, 100 << 20, 60, 3), (5, 1, 8 * 86400, 1)]
)
def test_snapshots_are_bounded_in_number_size_and_age(host, file, count, size, age, left):
    folder = host.home / ".local/state/sayso/undo"
    folder.mkdir(parents=True)
    then = file.stat().st_mtime - age
    for number in range(count):
        with (folder / f"{number:032x}").open("wb") as older:
            older.truncate(size)
        os.utime(older.name, (then, then))
    request = write(host, file, "new")
    assert len(list(folder.iterdir())) == left
    assert host.undo(request).returncode == 0

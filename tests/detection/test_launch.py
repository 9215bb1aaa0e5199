"""What tells one launch of an agent from another, on a made-up /proc."""

import os

import psutil
import pytest
from support import needs_linux

from agent_telemetry._detection.machine import launch_id as launch


@needs_linux("it reads a /proc")
@pytest.mark.parametrize(
    ("born", "found"), [(500, "7:500:boot"), (900, "7:900:boot"), (901, None), (None, None)]
)
def test_a_launch_is_known_until_its_pid_is_gone_or_reused(tmp_path, born, found):
    files = {"self/stat": f"9 (a) S{' 0' * 18} 900", "sys/kernel/random/boot_id": "boot\n"}
    files |= {"7/stat": f"7 (a) b) S{' 0' * 18} {born} 0"} if born else {}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    assert launch.launch_id(7, str(tmp_path)) == found


@needs_linux("it reads a /proc")
def test_a_real_process_has_a_launch():
    assert launch.launch_id(os.getpid()).startswith(f"{os.getpid()}:")


@needs_linux("it reads a /proc")
def test_a_record_that_ends_before_the_start_time_gives_none(tmp_path):
    (tmp_path / "self").mkdir()
    (tmp_path / "self/stat").write_text(f"9 (a) S{' 0' * 18}")
    assert launch.launch_id(7, str(tmp_path)) is None


def test_without_proc_the_start_time_is_by_the_clock(monkeypatch):
    monkeypatch.setattr(launch, "has_proc", lambda: False)
    assert launch.launch_id(os.getpid()) == f"{os.getpid()}:{psutil.Process().create_time()}:"
    assert launch.launch_id(2**31 - 4) is None

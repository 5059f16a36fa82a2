import sys
from typing import NamedTuple

import pytest

from idlebench import cli
from support.made_up_logs import to_log


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def idlebench(monkeypatch, capsys, tmp_path):
    """Runs the command within this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cli, "unwind_on_signals", lambda: None)

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["idlebench", *map(str, words)])
        try:
            status = cli.main("0")
        except SystemExit as stop:
            status = stop.code
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture
def save(tmp_path):
    """Writes boots, each a list of records, to a log in the command's folder."""

    def write(name, *boots):
        (tmp_path / name).write_bytes(b"".join(map(to_log, boots)))
        return name

    return write

"""Runs each cmocka program, built with ASan and UBSan."""

import subprocess

import pytest

from support.paths import BUILD, ROOT

SOURCES = sorted((ROOT / "tests" / "host").rglob("*_test.c"))


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.stem)
def test_c_program(source):
    program = BUILD / source.relative_to(ROOT).with_suffix("")
    done = subprocess.run([program], capture_output=True, text=True, errors="replace", timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "[       OK ]" in done.stdout

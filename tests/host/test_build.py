"""The image's instruction set, and the scripts that the build relies on."""

import os
import re
import subprocess

import pytest

from scripts.check_includes import violations
from support.paths import BUILD, ROOT

# What gcc's i686 output, libgcc and zlib could hold if a flag or a distribution's build changed.
TOO_NEW = re.compile(r"%[xyz]?mm\d|^([lms]fence|clflush|prefetch|fisttp|movnt|movbe|popcnt|lzcnt"
                     r"|crc32|rdtscp|u?monitor|u?mwait|tpause|xgetbv|andn)")
BEHIND_A_CPUID_TEST = re.compile(r"_lfence|_rdtscp|idle_enter_(u?mwait|tpause)|cpu_fence")


def test_newer_instructions_are_only_in_code_that_cpuid_chooses():
    listing = subprocess.run(["objdump", "-D", "-j", ".text", "--no-show-raw-insn",
                              BUILD / "idlebench.elf"], capture_output=True, text=True, check=True)
    functions = set()
    for line in listing.stdout.splitlines():
        if label := re.fullmatch(r"\w+ <([^.].*)>:", line):
            function = label[1]
        elif "\t" in line and TOO_NEW.search(line.split("\t")[1]):
            functions.add(function)
    assert "cpu_fence" in functions
    assert [name for name in functions if not BEHIND_A_CPUID_TEST.search(name)] == []


@pytest.mark.parametrize("path, include, allowed", [
    ("idle/a.c", '#include "kernel/backend.h"', True),
    ("idle/a.c", '#include "apic/lapic.h"', False),
    ("bench/meters/a.c", '#include "bench/plan/cell.h"', True),
    ("bench/meters/a.c", '#include "apic/lapic.h"', False),
    ("bench/plan/a.c", '#include "bench/meters/wake.h"', False),
    ("bench/experiments/a/b.c", '#include "bench/output/table.h"', False),
    ("bench/experiments/a/b.c", '#include "kernel/log/log.h"', False),
    ("bench/output/a.c", '#include "kernel/log/log.h"', True),
    ("bench/unlisted/a.c", '#include "kernel/base.h"', False),
    ("idle/a.c", "#include <string.h>", True),
    ("idle/a.c", '#include "acpi/mp.h"', False),
    ("idle/a.c", "#include <acpi/mp.h>", False),
    ("idle/a.c", '#include "kernel/../acpi/mp.h"', False),
    ("kernel/x86/a.asm", '%include "apic/a.inc"', False),
])
def test_includes_point_down(tmp_path, path, include, allowed):
    for name, text in [("acpi/mp.h", ""), (path, include)]:
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    assert (list(violations(tmp_path)) == []) == allowed


def install(folder, **programs):
    for name, script in programs.items():
        program = folder / name.replace("_", "-")
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
    os.symlink("/usr/bin/env", folder / "env")
    return subprocess.run([ROOT / "tools/scripts/install-packages.sh", "gcc", "nasm"], text=True,
                          env={"PATH": str(folder)}, capture_output=True)


ONLY_GCC = 'case $4 in gcc) echo installed;; *) echo config-files;; esac'


@pytest.mark.parametrize("user, prefix", [(0, ""), (1000, "sudo ")])
def test_only_missing_packages_are_installed(tmp_path, user, prefix):
    done = install(tmp_path, dpkg_query=ONLY_GCC, id=f"echo {user}", apt_get='echo apt-get "$@"',
                   sudo='printf "sudo "; exec "$@"')
    first, *_, last = done.stdout.splitlines()
    assert (done.returncode, first) == (0, "Installing: nasm")
    assert re.fullmatch(f"{prefix}apt-get .*install --no-remove --no-install-recommends nasm", last)


def test_elsewhere_the_packages_are_listed(tmp_path):
    done = install(tmp_path)
    assert done.returncode == 0 and done.stderr.endswith("gcc nasm\n")

"""Fuzz each target in turn. An input that fails is saved under build/fuzz/failures."""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from fuzz import seeds
from support.paths import BUILD, ROOT

FAILURES = BUILD / "fuzz" / "failures"


class Target(NamedTuple):
    command: list
    seeds: Callable
    more_seeds: Callable = tuple


def in_c(name):
    return [BUILD / "fuzz" / f"{name}_fuzzer"]


def in_python(name):
    return [sys.executable, ROOT / "tests" / "fuzz" / "python_fuzzer.py", name]


TARGETS = {
    "acpi": Target(in_c("tables"), seeds.acpi, seeds.more_acpi),
    "mp": Target(in_c("tables"), seeds.mp, seeds.more_mp),
    "aml": Target(in_c("aml"), seeds.aml, seeds.more_aml),
    "multiboot": Target(in_c("multiboot"), seeds.multiboot),
    "options": Target(in_c("options"), seeds.options),
    "decode": Target(in_c("decode"), seeds.decode, seeds.more_decode),
    "dumps": Target(in_python("dumps"), seeds.dumps, seeds.more_dumps),
    "log": Target(in_python("log"), seeds.log, seeds.more_log),
    "recovery": Target(in_python("recovery"), seeds.recovery),
    "qr": Target(in_python("qr"), seeds.qr),
}


def command(name, inputs, corpus, *flags):
    """Puts the inputs in the corpus folder, to which the fuzzer adds what reaches new code."""
    corpus.mkdir(parents=True, exist_ok=True)
    FAILURES.mkdir(parents=True, exist_ok=True)
    for index, content in enumerate(inputs):
        (corpus / f"seed-{index}").write_bytes(content)
    return [*TARGETS[name].command, f"-artifact_prefix={FAILURES}/{name}-", "-print_final_stats=1",
            *flags, corpus]


def fuzz(name, seconds, corpus):
    target = TARGETS[name]
    print(f"Fuzzing {name} for {seconds} s", flush=True)
    words = command(name, [*target.seeds(), *target.more_seeds()], corpus, "-verbosity=0",
                    f"-max_total_time={seconds}", "-timeout=60", "-report_slow_units=60",
                    "-entropic_scale_per_exec_time=1")
    return subprocess.run(words).returncode == 0


def main():
    parser = argparse.ArgumentParser(prog="make fuzz", description=__doc__)
    parser.add_argument("--seconds", type=int, required=True)
    parser.add_argument("--corpus", type=Path)
    parser.add_argument("targets", nargs="*")
    arguments = parser.parse_args()
    if unknown := set(arguments.targets) - set(TARGETS):
        parser.error(f"no target is called {min(unknown)}. There are: {' '.join(TARGETS)}")
    if arguments.seconds < 1:
        parser.error("FUZZ_SECONDS must be 1 or more")
    with tempfile.TemporaryDirectory() as temporary:
        corpus = arguments.corpus or Path(temporary)
        failed = [name for name in arguments.targets or TARGETS
                  if not fuzz(name, arguments.seconds, corpus / name)]
    return f"Failed: {' '.join(failed)}. The inputs are in {FAILURES}." if failed else 0


if __name__ == "__main__":
    sys.exit(main())

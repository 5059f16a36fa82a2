"""The language, against acpiexec: each case is a method's body, run with both integer widths."""

import re
import subprocess
from pathlib import Path

import pytest

from support.aml_harness import compile_asl, drive, mutate

PRELUDE, CASES = (Path(__file__).parent / "language.txt").read_text().split("\n---\n")
BODIES = [" ".join(case.split()) for case in re.split(r"\n(?=\S)", CASES) if case[0] != "#"]
NAMES = [f"T{number:03}" for number in range(len(BODIES))]
ITEM = re.compile(
    r'\[Integer\] = (?P<integer>\w+)|\[String\] Length \w+ = "(?P<string>.*)"'
    r"|\[Buffer\] Length \w+ =(?P<buffer>(?:\s+\w{4}: .*)*)|Contains (?P<package>\d+) Elements"
    r"|\[Object Reference\].* Name (?P<reference>\w+)|(?P<null>\[Null Object\]|No object was)")


def read_value(items):
    item = next(items)
    text = item[item.lastgroup]
    if item.lastgroup == "package":
        return [read_value(items) for _ in range(int(text))]
    return {
        "integer": lambda: int(text, 16),
        "string": lambda: {"string": text.encode().hex()},
        "buffer": lambda: {"buffer": bytes.fromhex(re.sub(r"//.*|\w{4}:", "", text)).hex()},
        "reference": lambda: {"reference": text},
        "null": lambda: None,
    }[item.lastgroup]()


def ask_acpiexec(table):
    commands = "".join(f"evaluate \\{name}\n" for name in NAMES) + "quit\n"
    # -es forgives what Linux forgives.
    done = subprocess.run(["acpiexec", "-di", "-dt", "-es", table], input=commands,
                          capture_output=True, text=True, errors="replace", timeout=120)
    answers = re.split(r"Evaluating \\T\d+", done.stdout)[1:]
    assert len(answers) == len(NAMES), done.stdout
    return ["fails" if "failed with status" in text else read_value(ITEM.finditer(text))
            for text in answers]


def compile_cases(folder, revision):
    methods = [f"Method ({name}) {{ {body.removeprefix('! ')} }}"
               for name, body in zip(NAMES, BODIES)]
    return compile_asl(folder, "\n".join([PRELUDE, *methods]), revision=revision)


@pytest.mark.parametrize("revision", [1, 2], ids=["32-bit", "64-bit"])
def test_results_match_acpiexec(tmp_path, revision):
    table = compile_cases(tmp_path, revision)
    results = dict(drive([table], "methods", "simulated")["result"])
    differences = []
    for name, body, theirs in zip(NAMES, BODIES, ask_acpiexec(table)):
        ours = results[name]
        failed = isinstance(ours, dict) and "error" in ours
        if ("fails" if failed else ours) != theirs or failed != body.startswith("!"):
            differences.append(f"{body}\n  ours: {ours}\n  acpiexec: {theirs}")
    assert not differences, "\n".join(differences)


def test_damaged_cases_fail_cleanly(tmp_path):
    outcomes = mutate([compile_cases(tmp_path, 2)], rounds=1000)
    assert {"ok", "malformed", "bad-opcode", "not-found", "wrong-type", "out-of-range",
            "uninitialized", "already-exists"} <= outcomes

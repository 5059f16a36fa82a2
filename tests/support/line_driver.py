"""Talks to a NAME_driver program, one line at a time."""

import json
import subprocess
from contextlib import contextmanager

from support.paths import BUILD


class Driver:
    def __init__(self, process):
        self.process = process

    def send(self, *words):
        print(*words, file=self.process.stdin, flush=True)

    def receive(self):
        line = self.process.stdout.readline()
        assert line, "the driver died"
        return line.rstrip("\n")

    def ask(self, *words):
        self.send(*words)
        return self.receive()


def parse_record(line):
    return json.loads(line[len("@ib "):line.rindex(" ")])


@contextmanager
def running(name):
    with subprocess.Popen([BUILD / "tests" / "host" / f"{name}_driver"], encoding="latin-1",
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield Driver(process)
    assert process.returncode == 0

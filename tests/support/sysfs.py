"""Made-up copies of /sys/devices/system/cpu and /proc/cpuinfo, and running scripts on them."""

import subprocess
from pathlib import Path

POLL = "POLL", "CPUIDLE CORE POLL IDLE"


class Tree:
    def __init__(self, root, states, cpus=4):
        """`states` has the name and description of each that follows POLL."""
        self.root, self.names, self.cpus = Path(root), [name for name, _ in [POLL, *states]], cpus
        (self.root / "cpufreq").mkdir(parents=True)
        for cpu in range(cpus):
            for index, (name, desc) in enumerate([POLL, *states]):
                self.folder(cpu, index).mkdir(parents=True)
                self.write(cpu, index, name=name, desc=desc, disable=0)

    def folder(self, cpu, index):
        return self.root / f"cpu{cpu}" / "cpuidle" / f"state{index}"

    def write(self, cpu, index, **files):
        for name, value in files.items():
            (self.folder(cpu, index) / name).write_text(f"{value}\n")

    def enabled(self, cpu=0):
        return [name for index, name in enumerate(self.names)
                if (self.folder(cpu, index) / "disable").read_text() == "0\n"]

    def contents(self):
        return {path: path.read_bytes() for path in self.root.rglob("*") if path.is_file()}


def run_script(script, *words, shell="sh"):
    Path("tune.sh").write_text(script)
    return subprocess.run([shell, "tune.sh", *words], capture_output=True, text=True, timeout=60)


def write_cpuinfo(machine, apic_ids):
    """For a `machine` record."""
    Path("cpuinfo").write_text("".join(
        f"processor\t: {cpu}\nvendor_id\t: {machine['vendor']}\ncpu family\t: {machine['family']}\n"
        f"model\t\t: {machine['model']}\nmodel name\t: {machine['brand'] or 'Pentium'}\n"
        f"apicid\t\t: {apic_id}\ninitial apicid\t: 0\npower management:\n\n"
        for cpu, apic_id in enumerate(apic_ids)))
    return "cpuinfo"

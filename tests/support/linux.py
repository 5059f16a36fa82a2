"""The idle states that Linux 6.12 has on a modelled machine, and what advice leaves of them."""

import json
import re

from support.paths import MACHINES

TABLE = MACHINES / "linux-idle.json"


def table_entry(machine):
    models = json.loads(TABLE.read_text())["models"] if TABLE.exists() else []
    is_intel_6 = (machine["vendor"], machine["family"]) == ("GenuineIntel", 6)
    return next((each for each in models
                 if is_intel_6 and each["model"] == machine["model"] and each["states"]), None)


def registered(log):
    """The `idle` records of Linux's sleeping states, from the shallowest, as the CPU takes them."""
    methods = log.all("idle")
    by_hint = {each["hint"]: each for each in methods if each["hint"] is not None}
    entry = by_hint and table_entry(log.one("machine"))
    if entry:
        states = [by_hint[row["hint"]] for row in entry["states"] if row["hint"] in by_hint]
    else:
        states = [each for each in methods if each["claimed_latency_us"] is not None]
        if not states or states[0]["port"] is not None:
            states.insert(0, log.one("idle", name="hlt"))
    stays_promoted = log.all("setting", name="c1e_promotion", value="on") and not (
        entry and entry["c1e_promotion"] == "clear")
    return [by_hint.get(1, each) if each["state"] == "C1" and stays_promoted else each
            for each in states]


def left_enabled(log, setting):
    """What a piece of advice's `linux` leaves. Nothing means that every CPU polls."""
    states = registered(log)
    if setting in ("the default", None):
        return states
    if setting in ("idle=poll", "idle=halt"):
        return [log.one("idle", name="hlt")] * (setting == "idle=halt")
    kind, number = re.search(r"deeper than (MWAIT|IOPORT|HLT) ?(\w*)", setting).groups()
    if kind == "HLT":
        return states[:1]
    field = "hint" if kind == "MWAIT" else "port"
    last = log.all("idle").index(log.one("idle", **{field: int(number, 16)}))
    return [each for each in states if log.all("idle").index(each) <= last]

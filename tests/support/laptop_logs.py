"""Default runs of laptops that we have not got, at the size and precision of the real thing.

`wake` is sampled afresh for the laptop's idle methods and pairs of CPUs. Everything else comes from
the saved log of a quick run, with each result three times and its evidence twice: a laptop's
counters and length=normal add about so much.
"""

import zlib

import numpy

from idlebench.log.reader import parse_log
from support.paths import FORMAT_1_LOG

POLLING = {"spin": 60, "pause": 90}
DEAF_TO_STORES = ("spin-hlt", "hlt", "tpause-c0.1", "tpause-c0.2")
# Idle methods with their latencies in ns, and where the sleeper is.
SKYLAKE = (
    POLLING | {"spin-hlt": 1100, "hlt": 1100, "mwait-c1": 900, "mwait-c1e": 4000, "mwait-c3": 3e4,
               "mwait-c6": 4e4, "mwait-0x21": 4e4, "mwait-0x30": 5e4, "mwait-0x31": 5e4,
               "mwait-0x32": 5e4, "mwait-c7s": 5e4, "mwait-c8": 7e4, "mwait-c9": 9e4,
               "mwait-c10": 2e5},
    [{"distance": name} for name in ("sibling", "core", "local")])
ALDER_LAKE = (
    POLLING | {"tpause-c0.1": 400, "umwait-c0.1": 400, "tpause-c0.2": 600, "umwait-c0.2": 600,
               "spin-hlt": 1100, "hlt": 1100, "mwait-c1": 900, "mwait-c1e": 3000, "mwait-c6": 9e4,
               "mwait-0x21": 9e4, "mwait-c8": 1.2e5, "mwait-c10": 1.5e5},
    [{"distance": "sibling", "core_type": "performance"},
     *({"distance": name, "core_type": kind} for name in ("core", "local")
       for kind in ("performance", "efficiency"))])
TSC_HZ = 2_591_993_417
BLOCKS = 10
BIN_EDGES = numpy.array([step << octave for octave in range(30) for step in (4, 5, 6, 7)])
OTHER_EXPERIMENTS = ("sibling", "kick", "turbo", "placement", "heat")


def as_json(value):
    """As the kernel spells it."""
    if isinstance(value, dict):
        return "{" + ",".join(f'"{key}":{as_json(item)}' for key, item in value.items()) + "}"
    if isinstance(value, (list, numpy.ndarray)):
        return "[" + ",".join(map(as_json, value)) + "]"
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 1e5 else f"{value:.6g}"
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    return f'"{value}"' if isinstance(value, str) else str(value)


def log_of(bodies):
    texts = [f'{{"seq":{seq},{body}' for seq, body in enumerate(bodies)]
    return "".join(f"@ib {text} {zlib.crc32(text.encode()):08x}\n" for text in texts)


def log_of_records(records):
    return log_of(as_json({name: record[name] for name in record if name != "seq"})[1:]
                  for record in records)


def evidence(random):
    """A waker keeps the package out of its deep states."""
    def about(level):
        return round(level * random.uniform(0.5, 1), 2)
    return {"Bzy_MHz": about(4000), "Busy%": about(9), "CPU%c1": about(5), "CPU%c3": 0,
            "CPU%c6": about(1), "CPU%c7": about(99), "Pkg%pc2": about(9), "Pkg%pc3": about(2),
            **dict.fromkeys(("Pkg%pc6", "Pkg%pc7", "Pkg%pc8", "Pkg%pc9", "Pk%pc10"), 0),
            "PkgWatt": about(9), "CorWatt": about(5), "SMI": 0,
            "CoreTmp": random.integers(45, 55), "PkgTmp": random.integers(45, 55)}


def estimate(blocks):
    value, margin = blocks.mean(), 0.7 * blocks.std()
    return {"value": value, "low": value - margin, "high": value + margin, "blocks": blocks}


def wake_cell(random, factors, level, baseline):
    """Its results, and its blocks' latencies. Samples are whole ticks, with a long tail."""
    def sample(ns):
        return numpy.round(ns * TSC_HZ / 1e9 * (0.85 + random.lognormal(-2, 0.8, (BLOCKS, 31))))

    def in_ns(ticks):
        return ticks * 1e9 / TSC_HZ

    def result(metric, figures, **more):
        return {"kind": "result", "experiment": "wake", "factors": factors, "metric": metric,
                "unit": "ns", "better": "lower", **figures, "n": 310, "flags": [], **more}

    def medians(ticks):
        return estimate(in_ns(numpy.median(ticks, axis=1))) | {
            "value": in_ns(numpy.sort(ticks, axis=None)[ticks.size // 2])}

    ticks = sample(level)
    ticks[0, 0] *= random.integers(1, 20)
    ordered, latency = in_ns(numpy.sort(ticks, axis=None)), medians(ticks)
    first, last = numpy.searchsorted(BIN_EDGES, [ticks.min(), ticks.max()], "right")
    edges = BIN_EDGES[first - 1:last + 1]
    results = [result(
        "latency", latency, min=ordered[0], mean=ordered.mean(), p99=ordered[-4], p999=ordered[-1],
        max=ordered[-1], lost=0, discarded=0, smi_samples=0,
        histogram={"edges": in_ns(edges), "counts": numpy.histogram(ticks, edges)[0]}, cpus=[0, 2],
        evidence=evidence(random))]
    if factors["wake"] != "timer":
        results += [result("round_trip", medians(ticks + sample(150))),
                    result("waker_cost", medians(sample(40)))]
    if baseline is not None:
        results.insert(1, result("latency_difference", estimate(latency["blocks"] - baseline),
                                 baseline=factors | {"idle": "spin"}))
    return results, latency["blocks"]


def wake_results(random, methods, places):
    for wake in "ipi", "store", "timer":
        for place in places:
            baseline = None
            for idle, level in methods.items():
                is_heard = wake != "store" or idle not in DEAF_TO_STORES
                if is_heard and (place["distance"] == "local") == (wake == "timer"):
                    results, blocks = wake_cell(random, {"idle": idle, "wake": wake, **place},
                                                level + 500 * (wake != "store"), baseline)
                    baseline = blocks if baseline is None else baseline
                    yield from results


def measured_again(random, record, **factors):
    """Absolute figures get 1% of noise, and changes one percentage point."""
    level = record["value"] * random.uniform(0.5, 2)
    noise = 1 if record["unit"] == "%" else abs(level) / 100
    again = record | estimate(random.normal(level, noise, len(record["blocks"])))
    again |= {"factors": record["factors"] | factors, "flags": []}
    return again | {"evidence": evidence(random)} if "evidence" in record else again


def laptop_log(methods, places):
    random = numpy.random.default_rng(1)
    records = []
    for record in parse_log(FORMAT_1_LOG.read_bytes())[0].records:
        if record["kind"] == "machine":
            record["tsc_hz"] = TSC_HZ
        if record["kind"] == "plan":
            records += [record, *wake_results(random, methods, places)]
        elif record["kind"] == "result" and record["experiment"] in OTHER_EXPERIMENTS:
            idle = str(random.choice(list(methods)))
            bare = {name: record[name] for name in record if name not in ("cpus", "evidence")}
            records += [measured_again(random, record), measured_again(random, record, idle=idle),
                        measured_again(random, bare, idle=idle, workers=2)]
        elif record["kind"] not in ("result", "series", "state", "heartbeat", "gaps"):
            records.append(record)
    return log_of_records(records)

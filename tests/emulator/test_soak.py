"""Soak against planted faults, counted in instructions."""

from emulator.boots import counted, plant, run

MACHINE = counted(shift=7)
FAULTS = ("lost_wakes", "stopped_timers", "tsc_faults", "apic_errors", "stray_interrupts", "stalls")


def faults(boot):
    return {(r["metric"], r["factors"]["wake"]): r["value"]
            for r in boot.all("result") if r["metric"] in FAULTS and r["value"]}


def test_a_sound_machine_shows_no_fault():
    boot = run(MACHINE, "run=soak idle=pause,hlt wake=ipi,store,timer,tick duration=300ms")
    assert faults(boot) == {}
    assert len(boot.results("wakes")) == 6
    assert "soak: found no fault" in boot.text
    assert not boot.notes("soak")


def test_each_fault_is_counted_once_and_survived_in_constant_memory():
    boot = run(MACHINE, "run=soak idle=hlt sleep=2ms duration=7s", plant("soak_faults"))
    assert faults(boot) == {
        ("lost_wakes", "ipi"): 1, ("tsc_faults", "ipi"): 1, ("apic_errors", "ipi"): 1,
        ("stray_interrupts", "ipi"): 1,
        ("stopped_timers", "timer"): 2,  # the stall is one too
        ("tsc_faults", "timer"): 1, ("stalls", "timer"): 1}
    assert "idle=hlt wake=ipi: sleeper 0, waker 1: lost_wakes 1" in boot.notes("soak")
    for wakes in boot.results("wakes"):
        assert wakes["blocks"][-1] > 0
    last = boot.all("heartbeat")[-1]
    assert last["elapsed_s"] >= 7
    assert last["totals"]["wakes"] == sum(r["value"] for r in boot.results("wakes"))

"""Made-up machines for the model, as CPUID dumps. They have the leaves that the kernel reads.

`dataclasses.replace` gives one of another size, or with other registers.
"""

import struct
from dataclasses import dataclass, replace

from support.firmware_model import ioapic, lapic, madt

KIB = 1024
EXTENDED = 0x80000000
EAX, EBX, ECX, EDX = range(4)
# Each feature's leaf, register and bits.
FEATURES = {
    "basic": (1, EDX, 0x1271),  # FPU, TSC, MSR, PAE, APIC and MTRR
    "sse2": (1, EDX, 1 << 26 | 1 << 19),
    "sse3": (1, ECX, 1),
    "x2apic": (1, ECX, 1 << 21),
    "tsc-deadline": (1, ECX, 1 << 24),
    "hypervisor": (1, ECX, 1 << 31),
    "thermometer": (6, EAX, 1),
    "package-thermometer": (6, EAX, 1 << 6),
    "turbo": (6, EAX, 1 << 1),
    "arat": (6, EAX, 1 << 2),
    "aperf": (6, ECX, 1),
    "speedstep": (1, ECX, 1 << 7),
    "avx2": (7, EBX, 1 << 5),
    "waitpkg": (7, ECX, 1 << 5),
    "rdtscp": (EXTENDED + 1, EDX, 1 << 27),
    "mwaitx": (EXTENDED + 1, ECX, 1 << 29),
    "topology-extensions": (EXTENDED + 1, ECX, 1 << 22),
    "invariant-tsc": (EXTENDED + 7, EDX, 1 << 8),
    "boost": (EXTENDED + 7, EDX, 1 << 9 | 1 << 7),  # with hardware P-states
    "amd-energy": (EXTENDED + 7, EDX, 1 << 14),
}
NEHALEM = frozenset("sse2 sse3 thermometer turbo aperf speedstep rdtscp invariant-tsc".split())
SANDY_BRIDGE = NEHALEM | {"arat", "x2apic", "tsc-deadline", "package-thermometer"}
BULLDOZER = frozenset("sse2 sse3 aperf rdtscp topology-extensions invariant-tsc boost".split())
CORE, ATOM = 0x40, 0x20
ATOMS_PER_MODULE = 4
POWER_CONTROL = 0x1FC


def id_bits(count):
    return (count - 1).bit_length()


def words(text, length):
    return struct.unpack(f"<{length // 4}I", text.encode().ljust(length, b"\0"))


@dataclass(frozen=True)
class Machine:
    brand: str  # a clock in GHz here is the model's
    signature: int
    features: frozenset
    packages: int = 1
    cores: int = 2  # in each package
    threads: int = 1  # in each core
    efficiency_cores: int = 0  # besides
    substates: int | None = None  # EDX of leaf 5, if there is MWAIT
    cache_kib: tuple = (32, 256, 8192)
    cores_per_l2: int = 1
    cores_per_l3: int = 0  # 0: the whole package
    descriptors: int = 0  # of leaf 2, for a processor whose leaves end there
    msrs: tuple = ()  # pairs of number and value, where the usual value will not do
    tables: tuple = ()  # in place of the usual ones

    def __repr__(self):
        return f"<{self.brand}: {self.packages} x {self.cores} x {self.threads}>"

    def without(self, *features):
        return replace(self, features=self.features - set(features))

    @property
    def is_amd(self):
        return self.brand.startswith("AMD")

    @property
    def core_bits(self):
        return id_bits(self.threads)

    @property
    def package_bits(self):
        return self.core_bits + id_bits(self.first_atom + self.efficiency_cores)

    @property
    def first_atom(self):
        """Efficiency cores come in modules, whose IDs are aligned."""
        return self.cores + (-self.cores % ATOMS_PER_MODULE if self.efficiency_cores else 0)

    def cpus(self):
        """Each one's leaves. Siblings are next to each other."""
        places = [(core << self.core_bits | thread, CORE)
                  for core in range(self.cores) for thread in range(self.threads)]
        places += [(self.first_atom + core << self.core_bits, ATOM)
                   for core in range(self.efficiency_cores)]
        return [self.leaves(package << self.package_bits | place, kind)
                for package in range(self.packages) for place, kind in places]

    def cache_leaves(self, number, kind):
        cores_per_l2 = ATOMS_PER_MODULE if kind == ATOM else self.cores_per_l2
        sharers = (self.threads, self.threads * cores_per_l2,
                   self.threads * self.cores_per_l3 or 1 << self.package_bits)
        return {(number, level): [(1 if level == 0 else 3) | level + 1 << 5 | count - 1 << 14,
                                  7 << 22 | 63, kib * KIB // (8 * 64) - 1, 0]
                for level, (kib, count) in enumerate(zip(self.cache_kib, sharers))}

    def leaves(self, apic_id, kind):
        room = 1 << self.package_bits
        ebx, edx, ecx = words("AuthenticAMD" if self.is_amd else "GenuineIntel", 12)
        brand = words(self.brand, 48)
        leaves = {
            (0, 0): [2 if self.descriptors else 0xD if self.is_amd else 0x1A, ebx, ecx, edx],
            (1, 0): [self.signature, apic_id % 256 << 24 | min(room, 255) << 16 | 8 << 8,
                     (self.substates is not None) << 3, (room > 1) << 28],
            (EXTENDED, 0): [EXTENDED + (0x1E if self.is_amd else 8), 0, 0, 0],
            **{(EXTENDED + 2 + part, 0): brand[4 * part:4 * part + 4] for part in range(3)},
        }
        if self.descriptors:
            leaves[2, 0] = [1, 0, 0, self.descriptors]
        elif self.is_amd:
            leaves |= self.cache_leaves(EXTENDED + 0x1D, kind)
            leaves[EXTENDED + 8, 0] = [0, 0, self.package_bits << 12 | room - 1, 0]
            leaves[EXTENDED + 0x1E, 0] = [apic_id, self.threads * self.cores_per_l2 - 1 << 8, 0, 0]
        else:
            leaves |= self.cache_leaves(4, kind)
            leaves[0xB, 0] = [self.core_bits, self.threads, 0x100, apic_id]
            leaves[0xB, 1] = [self.package_bits, self.cores * self.threads + self.efficiency_cores,
                              0x201, apic_id]
        if self.substates is not None:
            leaves[5, 0] = [64, 64, 3, self.substates]
        if self.efficiency_cores:
            leaves[7, 0] = [0, 0, 0, 1 << 15]
            leaves[0x1A, 0] = [kind << 24, 0, 0, 0]
        for number, register, bits in map(FEATURES.get, {"basic", *self.features}):
            leaves.setdefault((number, 0), [0] * 4)[register] |= bits
        return {key: tuple(leaves[key]) for key in sorted(leaves)}

    def dump(self):
        """As `cpuid -r` prints it."""
        row = "   0x{:08x} 0x{:02x}: eax=0x{:08x} ebx=0x{:08x} ecx=0x{:08x} edx=0x{:08x}\n"
        return "".join(
            f"CPU {index}:\n" + "".join(row.format(*key, *value) for key, value in leaves.items())
            for index, leaves in enumerate(self.cpus()))


# The machines on which the experiments' claims were first made.
DUAL_CELERON = Machine("Celeron", 0x665, frozenset(), packages=2, cores=1, descriptors=0x0C41)
DUAL_XEON = Machine("Xeon 2.80GHz", 0xF27, frozenset({"sse2"}), packages=2, cores=1, threads=2,
                    descriptors=0x667B)
CORE_I5_650 = Machine("Core i5 650 @ 3.20GHz", 0x20652, NEHALEM | {"arat"}, threads=2,
                      substates=0x1120, cache_kib=(32, 256, 4096))
CORE_I7_870 = Machine("Core i7 870 @ 2.93GHz", 0x106E5, NEHALEM, cores=4, threads=2,
                      substates=0x1120)

LAPTOP = Machine("Kaby Lake @ 1.80GHz", 0x806EA, SANDY_BRIDGE | {"avx2"}, cores=4, threads=2,
                 substates=0x11142120)
HYBRID_LAPTOP = Machine("Alder Lake @ 2.50GHz", 0x906A4, SANDY_BRIDGE | {"avx2", "waitpkg"},
                        threads=2, efficiency_cores=8, substates=0x10102020,
                        cache_kib=(48, 1280, 12288))
SERVER = Machine("Cascade Lake @ 2.10GHz", 0x50657, SANDY_BRIDGE | {"avx2"}, packages=2, cores=8,
                 threads=2, substates=0x2020, cache_kib=(32, 1024, 11264))
ZEN = Machine("AMD Zen 2 @ 3.60GHz", 0x870F10, BULLDOZER | {"arat", "mwaitx", "amd-energy"},
              cores=8, threads=2, substates=0x11, cache_kib=(32, 512, 16384), cores_per_l3=4)
AMD_FX = Machine("AMD FX @ 3.60GHz", 0x600F12, BULLDOZER, cores=8, substates=0,
                 cache_kib=(16, 2048, 8192), cores_per_l2=2)

# Small, with every counter and no quirk. Its states are C1, C3 and C6, for which firmware claims
# 2, 60 and 130 us.
DESKTOP = Machine("Sandy Bridge @ 2.00GHz", 0x206A7, SANDY_BRIDGE, threads=2, substates=0x1110,
                  msrs=((POWER_CONTROL, 0),))
# Its APIC timer and its TSC stop in C3.
CORE_2 = Machine("Core 2 @ 2.00GHz", 0x6FB, frozenset("sse2 sse3 aperf".split()),
                 substates=0x110, cache_kib=(32, 4096), cores_per_l2=2)
# The kernel has no name for the state behind its hint 0x20.
WITHOUT_STATE_NAMES = replace(DESKTOP, brand="Jasper Lake @ 2.00GHz", signature=0x906C0, threads=1,
                              substates=0x1010)
ONE_CPU = replace(DESKTOP, cores=1, threads=1)
ONE_CORE = replace(DESKTOP, cores=1)
GUEST = replace(DESKTOP, features=SANDY_BRIDGE | {"hypervisor"})
# With has_pit=0 planted, nothing tells the rate of its TSC.
WITHOUT_TIMERS = replace(DESKTOP, tables=(madt(*map(lapic, range(4)), ioapic()),))

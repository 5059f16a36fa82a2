"""CPUID and MSR values of real machines, from the InstLatx64 project's register dumps.

A register that a dump lacks is marked as assumed. Those that are in neither list fault.
"""

from dataclasses import dataclass, field

APERF, MPERF, SMI = 0xE8, 0xE7, 0x34
CC3, CC6, CC7 = 0x3FC, 0x3FD, 0x3FE
PC2, PC3, PC6, PC7, PC8, PC9, PC10 = 0x60D, 0x3F8, 0x3F9, 0x3FA, 0x630, 0x631, 0x632
PACKAGE_ENERGY, CORE_ENERGY = 0x611, 0x639
AMD_PACKAGE_ENERGY, AMD_CORE_ENERGY = 0xC001029B, 0xC001029A
THERM_STATUS, PERF_CTL, MISC_ENABLE = 0x19C, 0x199, 0x1A0


@dataclass(frozen=True)
class Chip:
    signature: int
    mhz: int
    leaves: dict = field(default_factory=dict)  # leaf: (eax, ebx, ecx, edx)
    msrs: dict = field(default_factory=dict)
    features: int = 0  # leaf 1 ECX
    vendor: str = "GenuineIntel"
    brand: str = ""


def assumed_zero(*msrs):
    return dict.fromkeys(msrs, 0)


INVARIANT_TSC = {0x80000007: (0, 0, 0, 0x100)}

CELERON = Chip(0x665, 500, msrs={0x8B: 3 << 32})  # the revision is assumed

ATOM_D525 = Chip(
    0x106CA, 1800, {5: (0x40, 0x40, 3, 0x10), 6: (1, 2, 1, 0)},
    {0x8B: 0x107 << 32, 0xCE: 0x1111_0900_5151_0000, MPERF: 0x3B8_F705_6452,
     APERF: 0x3B8_F705_A028, 0x198: 0x0911_0911_0800_0911, PERF_CTL: 0x911,
     THERM_STATUS: 0x883D_0000, MISC_ENABLE: 0x6094_0489}, 0x0040E31D)

I5_650 = Chip(
    0x20652, 3200, {5: (0x40, 0x40, 3, 0x1120), 6: (7, 2, 1, 0), **INVARIANT_TSC},
    {0x8B: 9 << 32, 0xCE: 0x900_0805_1800, MPERF: 0x61_5408_2FA5, APERF: 0x70_8FCB_98C5,
     PERF_CTL: 0x19, THERM_STATUS: 0x8849_0000, MISC_ENABLE: 0x85_0089, 0x1A2: 0x69_1000,
     0x1AD: 0x191A, 0x1FC: 2, **assumed_zero(SMI, CC3, CC6, PC3, PC6, 0xE2)}, 0x0298E3FF)

# Its owner had switched SpeedStep and turbo off.
I7_6700K = Chip(
    0x506E3, 4008, {5: (0x40, 0x40, 3, 0x142120), 6: (0x27F5, 2, 9, 0), **INVARIANT_TSC},
    {0x8B: 0xD6 << 32, 0xCE: 0x8_0838_F101_2800, MPERF: 0x6_822D_7048, APERF: 0x6_7DF3_4D78,
     PERF_CTL: 0x2800, THERM_STATUS: 0x8846_0800, MISC_ENABLE: 0x40_0084_0089, 0x1A2: 0x64_1400,
     0x1AD: 0x2A2A_2A2A, 0x1B1: 0x8840_0800, 0x1FC: 0x3C_005D, 0x606: 0xA_0E03, PC2: 0,
     PACKAGE_ENERGY: 0x17B_01FD, CORE_ENERGY: 0x100_9092, 0x770: 0,
     **assumed_zero(SMI, CC3, CC6, CC7, PC3, PC6, PC7, PC8, PC9, PC10, 0xE2)}, 0x7FFAFBBF)

# The leaves of this one and the next are assumed.
BAY_TRAIL = Chip(
    0x30679, 1750, {6: (5, 2, 9, 0), **INVARIANT_TSC},
    {0x8B: 0x90C << 32, MPERF: 0x282_6A1F_48D9, APERF: 0x249_C093_8C25, PERF_CTL: 0x1540,
     THERM_STATUS: 0x8846_0000, MISC_ENABLE: 0x85_0089, 0x1A2: 0x6E_0000, 0x606: 0x505,
     PACKAGE_ENERGY: 0xAA2_0D68, CORE_ENERGY: 0x268_5D6F, 0x66A: 0x15_0602, 0x66B: 0x40_2727,
     0x66C: 0x1515_1515, 0x66D: 0x4040_4040, **assumed_zero(SMI, CC6, PC7, 0xE2)}, 0x88)

RYZEN = Chip(
    0x800F11, 3493, {6: (4, 0, 1, 0), 0x80000007: (0, 0, 0, 0x6799)},
    {0x8B: 0x800_111C, MPERF: 0xC9_1765, APERF: 0x1_7818, 0xC0010015: 0x900_0011, 0xC0010062: 0,
     0xC0010299: 0xA_1003, AMD_CORE_ENERGY: 0x85E_CDE1, AMD_PACKAGE_ENERGY: 0x33F6_34C8},
    vendor="AuthenticAMD")

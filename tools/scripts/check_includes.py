"""Refuse an include that points up the kernel's layers. Run from the top of the tree."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

MAY_INCLUDE = {
    "kernel": {"kernel"},
    "acpi": {"kernel", "acpi"},
    "apic": {"kernel", "apic"},
    "idle": {"kernel", "apic", "idle"},
    "bench": {"kernel", "apic", "idle", "bench"},
    "boot": {"kernel", "acpi", "apic", "idle", "bench", "boot"},
    "tools": {"kernel", "acpi", "apic", "idle", "bench", "boot", "tools"},
}
INCLUDE = re.compile(r'\s*[#%]\s*include\s*(?:"([^"]+)"|<([^>]+)>)')


def violations(root: Path) -> Iterator[str]:
    for layer, allowed in MAY_INCLUDE.items():
        for path in sorted((root / layer).rglob("*")):
            if path.suffix not in (".c", ".h", ".asm", ".inc"):
                continue
            for number, line in enumerate(path.read_text().splitlines(), 1):
                match = INCLUDE.match(line)
                if not match or (match[2] and not (root / match[2]).exists()):
                    continue
                target = match[1] or match[2]
                if target.split("/")[0] not in allowed or ".." in target:
                    yield (f"{path.relative_to(root)}:{number}: {layer}/ may not include {target};"
                           f" name a path in {', '.join(sorted(allowed))}")


if __name__ == "__main__":
    sys.exit("\n".join(violations(Path.cwd())) or None)

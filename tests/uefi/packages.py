"""Packages that are unpacked, never installed: they would change how this host boots."""

import re
import shutil
import subprocess
import tempfile
import zlib
from functools import cache
from pathlib import Path

from benchmark.linux import KERNEL_METAPACKAGES
from support.paths import BUILD

TIMEOUT_S = 900


@cache
def kernel_package():
    """The packages of the current kernel. Ubuntu keeps the modules in a second one."""
    depends = subprocess.run(["apt-cache", "depends", *KERNEL_METAPACKAGES], capture_output=True,
                             text=True).stdout
    image = re.search(r"Depends: (linux-image-\S+)", depends)[1]
    depends = subprocess.check_output(["apt-cache", "depends", image], text=True)
    return image, *re.findall(r"Depends: (linux-modules-\S+)", depends)


def unpack(folder, root):
    for package in folder.glob("*.deb"):
        archive = subprocess.check_output(["dpkg-deb", "--fsys-tarfile", package])
        subprocess.run(["tar", "-x", "--keep-directory-symlink", "-C", root], input=archive,
                       check=True)


def unpacked(*names, with_dependencies=False):
    """A folder in build/ with their files. It appears whole, so that workers can share it."""
    final = BUILD / "packages" / f"{names[0]}-{zlib.crc32(' '.join(names).encode()):08x}"
    if final.exists():
        return final
    final.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=final.parent) as scratch:
        folder, root = Path(scratch), Path(scratch, "root")
        for name in "bin", "sbin", "lib", "lib64":
            (root / "usr" / name).mkdir(parents=True)
            (root / name).symlink_to(f"usr/{name}")
        (folder / "partial").mkdir()
        (folder / "status").touch()
        as_if_none_were_installed = [
            "install", "--download-only", "--no-install-recommends", "-o", "Debug::NoLocking=1",
            "-o", f"Dir::State::status={folder}/status", "-o", f"Dir::Cache={folder}",
            "-o", f"Dir::Cache::archives={folder}"]
        subprocess.run(["apt-get", "-qq", *(as_if_none_were_installed if with_dependencies
                                            else ["download"]), *names],
                       cwd=folder, check=True, timeout=TIMEOUT_S)
        unpack(folder, root)
        if not final.exists():
            shutil.move(root, final)
    return final

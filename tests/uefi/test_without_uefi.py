"""`boot` on a BIOS machine, whose GRUB is really installed and has the package's entry."""

import pytest

from emulator.boots import parse
from idlebench.emulator.machine import Image, Qemu
from uefi.firmware import call
from uefi.guest import Linux, running

pytestmark = pytest.mark.slow_boot
MACHINE = "-cpu Nehalem -smp 2 -m 512 -device virtio-blk,drive=boot,bootindex=1"


def install_grub(folder, disk):
    linux = Linux()
    files = {"root/vmlinuz": linux.kernel.read_bytes(),
             "root/entry": f"echo 'menuentry Linux {{\n{linux.grub_script}}}'".encode()}
    direct = Qemu(f"{MACHINE} {disk} -kernel {linux.kernel} -append '{linux.line}'")
    with running(direct, folder, files) as guest:
        guest.run("set -e; mke2fs /dev/vda1; mount /dev/vda1 /mnt; cp /boot/*.elf vmlinuz /mnt;"
                  " mount --move /mnt /boot; grub-install /dev/vda; cd /etc/grub.d;"
                  " rm [0-4][0-9]_[!h]*; cp /root/entry 10_linux; chmod +x 10_linux;"
                  " echo GRUB_TIMEOUT=0 >/etc/default/grub; update-grub; umount /boot")


def test_grub_boots_it_once_and_a_mirror_is_refused(tmp_path):
    (tmp_path / "blank").write_bytes(bytes(2048))
    call("truncate", "-s", "64M", tmp_path / "boot.img")
    call("/sbin/sfdisk", "-q", tmp_path / "boot.img", input=b"start=1MiB, type=linux, bootable\n")
    disk = f"-drive if=none,id=boot,format=raw,file={tmp_path}/boot.img"
    install_grub(tmp_path, disk)
    qemu = Qemu(f"{MACHINE} {disk}", loader=Image(tmp_path / "blank"))
    with running(qemu, tmp_path, {"etc/more": b"mount /dev/vda1 /boot"}) as guest:
        guest.run("idlebench boot --yes --no-reboot")
        assert "now cancelled" in guest.run("idlebench collect", 1)
        assert guest.run("grub-editenv list") == ""

        guest.start("idlebench boot --yes run=topology budget=20µs")
        printed = guest.await_linux()
        assert b"results leave by serial port or screen" in printed
        assert parse(printed).one("begin")["options"].startswith("done=reboot run=topology")
        assert "serial port or screen" in guest.run("idlebench collect", 1)
        assert guest.run("grub-editenv list") == "next_entry="

        guest.make_mirror()
        guest.run("mke2fs /dev/md0 && mount /dev/md0 /mnt && cp -r /boot/grub /boot/*.elf /mnt &&"
                  " mount --move /mnt /boot")
        assert "would boot idlebench for ever" in guest.run("idlebench boot --yes", 2)

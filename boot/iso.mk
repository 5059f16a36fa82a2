# One GRUB image for CDs and USB sticks, under BIOS and under 64- and 32-bit UEFI.

ISO_PACKAGES := grub-common grub-pc-bin grub-efi-amd64-bin grub-efi-ia32-bin xorriso mtools

.PHONY: iso

iso:
	@tools/scripts/install-packages.sh $(BUILD_PACKAGES) $(ISO_PACKAGES)
	@$(MAKE) $(SUBMAKE_FLAGS) build/idlebench.iso

build/idlebench.iso: build/idlebench.elf boot/grub.cfg boot/iso.mk LICENSE
	@echo "image $@"
	@rm -rf build/iso
	@install -D -m 644 build/idlebench.elf build/iso/boot/idlebench.elf
	@install -D -m 644 boot/grub.cfg build/iso/boot/grub/grub.cfg
	@install -D -m 644 LICENSE build/iso/licences/idlebench.txt
	@cp /usr/share/doc/fonts-spleen/copyright build/iso/licences/spleen.txt
	@cp /usr/share/doc/grub-common/copyright build/iso/licences/grub.txt
	@grub-mkrescue --fonts=ascii --locales= --themes= --output=$@ build/iso -volid IDLEBENCH \
		>$@.log 2>&1 || { cat $@.log; exit 1; }

# One GRUB image for CDs and USB sticks, under BIOS and under 64- and 32-bit UEFI.
# OPTIONS goes to the menu's default entry, as in: make iso OPTIONS='length=quick done=reboot'

ISO_PACKAGES := grub-common grub-pc-bin grub-efi-amd64-bin grub-efi-ia32-bin xorriso mtools
ISO := build/idlebench.iso

.PHONY: iso always

iso:
	@tools/scripts/install-packages.sh $(BUILD_PACKAGES) $(ISO_PACKAGES)
	@$(MAKE) $(SUBMAKE_FLAGS) $(ISO)

# Written only when the options change. The kernel ignores quotes, so none need reach GRUB.
$(ISO).options: export ISO_OPTIONS := $(subst ',,$(value OPTIONS))
$(ISO).options: always
	@mkdir -p $(@D)
	@printf "set default_options='%s'\n" "$$ISO_OPTIONS" >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

$(ISO): build/idlebench.elf boot/grub.cfg $(ISO).options boot/iso.mk LICENSE
	@echo "image $@"
	@rm -rf $@.files
	@install -D -m 644 build/idlebench.elf $@.files/boot/idlebench.elf
	@install -D -m 644 boot/grub.cfg $@.files/boot/grub/grub.cfg
	@install -D -m 644 $@.options $@.files/boot/grub/options.cfg
	@install -D -m 644 LICENSE $@.files/licences/idlebench.txt
	@cp /usr/share/doc/fonts-spleen/copyright $@.files/licences/spleen.txt
	@cp /usr/share/doc/grub-common/copyright $@.files/licences/grub.txt
	@grub-mkrescue --fonts=ascii --locales= --themes= --output=$@ $@.files -volid IDLEBENCH \
		>$@.log 2>&1 || { cat $@.log; exit 1; }

# Tests of the UEFI application, and of `boot` and `collect` in a Linux guest.

TEST_PACKAGES += $(EFI_PACKAGES) dosfstools fdisk sbsigntool
EFI_TEST_C := tests/uefi/quirks.c
UEFI_PROGRAMS := build/idlebench.efi build/tests/uefi/quirks.efi build/plants/exception.efi

.PHONY: test-boot

test-programs: $(UEFI_PROGRAMS)

# Every firmware, disk and loader, Secure Boot, and the playbook. It takes too long for `make test`.
test-boot: test-setup
	@tools/scripts/install-packages.sh ansible-core openssh-client openssl
	@$(MAKE) $(SUBMAKE_FLAGS) all $(UEFI_PROGRAMS) build/plants/chatter.efi
	@$(RUN_PYTEST) --dist load -m slow_boot tests/uefi $(PYTEST)

build/tests/uefi/quirks.efi: $(patsubst %,build/efi/%.o,$(EFI_TEST_C) boot/efi/folder.c)
	@mkdir -p $(@D)
	$(link_efi)

build/tests/host/boot/load_options_driver: $(call sanitized,boot/efi/load_options.c)

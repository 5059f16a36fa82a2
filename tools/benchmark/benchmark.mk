# The benchmark. It is no part of `make test`, because its figures depend on the host.

BENCHMARK_PACKAGES := rt-tests cpio libc6-dev

.PHONY: bench
bench:
	@tools/scripts/install-packages.sh $(BUILD_PACKAGES) $(RUN_PACKAGES) $(COMMAND_PACKAGES) \
		$(BENCHMARK_PACKAGES)
	@$(MAKE) $(SUBMAKE_FLAGS) all build/benchmark/init
	@PYTHONPATH=tools $(PYTHON) -m benchmark

build/benchmark/init: tools/benchmark/linux_init.c
	@mkdir -p $(@D)
	@$(CC) $(HOST_CFLAGS) -static -pthread -s -o $@ $<

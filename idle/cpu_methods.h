/* The idle methods that a CPU's instructions give. */
#pragma once

#include "idle/catalog.h"

/* The baseline sleep on metal. */
extern const struct idle_method idle_hlt;

/* Those that need no privilege. With `safe`, only the spins. */
void cpu_methods_add_unprivileged(struct catalog *catalog, const struct machine *machine,
                                  bool safe);

/* With safe=on, only the spins and HLT. Notes each state that firmware lists and we cannot use. */
void catalog_build(struct catalog *catalog, const struct machine *machine,
                   const struct options *options);

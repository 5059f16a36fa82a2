/* AMD's thermometer, in the first package's northbridge. */
#pragma once

#include "kernel/cpu/generation.h"

struct amd_thermometer {
    enum northbridge kind;
    double offset; /* that some models add, to make fans run faster */
    double limit;  /* on the scale of northbridge_celsius() */
};

/* NULL if there is one to trust, else why not. */
const char *northbridge_probe(const struct cpu_identity *identity,
                              struct amd_thermometer *thermometer);

double northbridge_celsius(const struct amd_thermometer *thermometer);

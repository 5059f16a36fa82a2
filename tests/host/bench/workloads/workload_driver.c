/*
 * Runs the workloads, and can flip one bit of their memory. Commands:
 *   invert ORDER SEED, which prints the verdict, the residual, the matrix and its inverse;
 *   spoil ORDER SEED STEP ARRAY INDEX BIT, which prints the verdict and the residual;
 *   work NAME BYTES SEED UNITS BYTE BIT, which prints the verdict. A BIT of 8 flips nothing.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/workloads/inversion.h"
#include "bench/workloads/workload.h"
#include "kernel/memory.h"

static const char *next_word(void)
{
    return strtok(NULL, " \n");
}

static unsigned next_number(void)
{
    return strtoul(next_word(), NULL, 10);
}

static void print_matrix(const double *entries, unsigned order)
{
    for (unsigned i = 0; i < order * order; i++)
        printf(" %.17g", entries[i]);
}

static void invert(bool spoils)
{
    struct inversion inversion;
    unsigned order = next_number();
    if (!inversion_allocate(&inversion, order))
        abort();
    inversion_start(&inversion, order, next_number());
    if (spoils) {
        for (unsigned steps = next_number(); steps; steps--)
            inversion_step(&inversion);
        double *const arrays[] = {inversion.matrix, inversion.factors, inversion.inverse};
        double *array = arrays[next_number() % COUNT_OF(arrays)];
        unsigned char *entry = (unsigned char *)&array[next_number()];
        unsigned bit = next_number();
        entry[bit / 8] ^= 1 << bit % 8;
    }
    while (!inversion_step(&inversion))
        continue;
    printf("%d %.17g", inversion_is_right(&inversion), inversion.residual);
    if (!spoils) {
        print_matrix(inversion.matrix, order);
        print_matrix(inversion.inverse, order);
    }
}

static void work(void)
{
    static const struct workload *const all[] = {&compiler_workload, &arithmetic_workload,
                                                 &chase_workload};
    const char *name = next_word();
    const struct workload *const *workload = all;
    while (workload + 1 < all + COUNT_OF(all) && strcmp((*workload)->name, name) != 0)
        workload++;
    size_t bytes = next_number();
    unsigned char *state = (*workload)->prepare(bytes, next_number());
    unsigned units = next_number(), at = next_number();
    state[at] ^= 1 << next_number();
    while (units--)
        (*workload)->run(state);
    printf("%d", (*workload)->verify(state));
}

int main(void)
{
    static char pool[8 << 20], line[200];
    memory_add((uintptr_t)pool, sizeof pool);
    while (fgets(line, sizeof line, stdin)) {
        const char *command = strtok(line, " ");
        if (strcmp(command, "work") == 0)
            work();
        else
            invert(strcmp(command, "spoil") == 0);
        printf("\n");
        fflush(stdout);
        memory_release(0);
    }
    return 0;
}

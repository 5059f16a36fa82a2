/* How this machine should idle, from what the run has found. docs/advice.md has the rules. */
#pragma once

#include "bench/advice/limit.h"

#define TOPICS 6
#define SETTING_SIZE 160

/* On one topic. Its text stays empty if the run has no evidence for it. */
struct advice {
    const char *topic;
    char choice[MAX_NAME]; /* for scripts; empty if nothing can be chosen */
    char brief[160];       /* one sentence for the answer; may be empty */
    char text[640];
    char on_linux[SETTING_SIZE], on_freebsd[SETTING_SIZE];
    const char *weakness; /* why the evidence is weak, or NULL */
    struct citations citations;
};

/* Touches no hardware. */
void advise(const struct basis *basis, struct advice advice[TOPICS]);

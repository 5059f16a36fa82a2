#include "bench/output/glossary.h"

#include <string.h>

#include "kernel/console/console.h"

static const struct term *find(const char *group, const char *name)
{
    for (const struct term *term = glossary; term < glossary + MAX_TERMS && term->group; term++)
        if (strcmp(term->group, group) == 0 && strcmp(term->name, name) == 0)
            return term;
    return NULL;
}

struct term glossary_term(const char *group, const char *name)
{
    const struct term *term = find(group, name);
    return term ? *term : (struct term){group, name, name, ""};
}

void glossary_explain(const char *group, const char *name)
{
    static bool was_explained[MAX_TERMS];
    const struct term *term = find(group, name);
    if (!term || !term->meaning[0] || was_explained[term - glossary])
        return;
    was_explained[term - glossary] = true;
    console_printf("  %s: %s\n", term->heading, term->meaning);
}

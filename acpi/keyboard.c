/*
 * As in Linux, a keyboard in the AML outweighs the FADT, which denies the controller on many a
 * laptop whose own keyboard is behind it.
 */
#include "acpi/keyboard.h"

#include <string.h>

#include "acpi/fadt.h"

/* PNP03xx, as a constant that holds an EISA ID, or as a string. */
static bool names_keyboard(const struct acpi_header *table)
{
    static const char *const forms[] = {"\x0C\x41\xD0\x03", "\x0DPNP03"};
    for (unsigned i = 0; i < COUNT_OF(forms); i++) {
        size_t length = strlen(forms[i]);
        for (size_t at = sizeof *table; at + length <= table->length; at++)
            if (memcmp((const char *)table + at, forms[i], length) == 0)
                return true;
    }
    return false;
}

bool acpi_allows_8042(void)
{
    const struct acpi_header *table = acpi_table("FACP", 0);
    if (!table || !fadt_denies_8042(table))
        return true;
    if ((table = acpi_table("DSDT", 0)) && names_keyboard(table))
        return true;
    for (unsigned i = 0; (table = acpi_table("SSDT", i)); i++)
        if (names_keyboard(table))
            return true;
    return false;
}

/* Each line is "firmware" or "text", and bytes in hex. The answer is the boot line, in hex. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "boot/efi/load_options.h"

#define LINE_SIZE 64

int main(void)
{
    char *request = NULL, line[LINE_SIZE];
    for (size_t size = 0; getline(&request, &size, stdin) > 0; fflush(stdout)) {
        const char *digits = strchr(request, ' ') + 1;
        size_t length = strlen(digits) / 2;
        uint8_t *bytes = malloc(MAX(length, 1)); /* of the exact size, for the sanitizer */
        for (size_t i = 0; i < length; i++)
            bytes[i] = strtoul((char[]){digits[2 * i], digits[2 * i + 1], '\0'}, NULL, 16);
        (*request == 'f' ? options_from_firmware : options_from_text)(bytes, length, line,
                                                                      sizeof line);
        for (const char *at = line; *at; at++)
            printf("%02x", (uint8_t)*at);
        printf(".\n");
        free(bytes);
    }
    free(request);
    return 0;
}

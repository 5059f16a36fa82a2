#include "kernel/console/transcript.h"

#include "kernel/memory.h"

#define MAX_BYTES (64 << 20)
#define MEMORY_SHARE 8
#define END_BYTES (32 << 10) /* holds the longest summary */

static char *text;
static size_t size, limit, taken, line_start, used;
static bool is_full;

void transcript_start(void)
{
    size = MAX(MIN(memory_largest() / MEMORY_SHARE, MAX_BYTES), END_BYTES);
    text = memory_allocate(size);
    limit = size - END_BYTES;
}

void transcript_put(char byte)
{
    if (!text || is_full)
        return;
    is_full = used == limit;
    if (is_full) {
        used = MAX(line_start, taken);
        return;
    }
    text[used++] = byte;
    if (byte == '\n')
        line_start = used;
}

bool transcript_prepare_end(void)
{
    bool is_whole = !is_full;
    is_full = false;
    limit = size;
    return is_whole;
}

const char *transcript_take(size_t *length)
{
    *length = used - taken;
    taken = used;
    return text ? text + used - *length : NULL;
}

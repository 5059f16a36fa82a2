/*
 * Each row fills one cache line, and every visit writes it, as a database's latch or pin would. So
 * a row is warm on one core at most. Every row that is read must add up to its key's answer.
 */
#include "bench/workloads/lookups.h"

#include "kernel/memory.h"
#include "kernel/percpu.h"

#define FIELDS 12
#define LOOKUPS_PER_UNIT 16
#define END UINT32_MAX
#define LONGEST_CHAIN 64
/* Warming more than the caches hold would only take time. */
#define MOST_WARMED_BYTES (16 << 20)

struct row {
    uint32_t pins;
    uint32_t bucket,
        next; /* of the index: the start of one chain, and this row's link in another */
    uint32_t fields[FIELDS]; /* the first is the key */
    uint32_t checksum;
};

_Static_assert(sizeof(struct row) == 64, "a row is a cache line");

struct table {
    uint32_t row_count, salt, position;
    bool wrong;
    OWN_LINE struct row rows[];
};

static uint32_t scramble(uint32_t value)
{
    value = (value ^ value >> 16) * 0x7FEB352DU;
    value = (value ^ value >> 15) * 0x846CA68BU;
    return value ^ value >> 16;
}

static uint32_t below(uint32_t hash, uint32_t limit)
{
    return (uint64_t)hash * limit >> 32;
}

static uint32_t key_of(const struct table *table, uint32_t number)
{
    return scramble(number + table->salt);
}

static uint32_t answer_to(uint32_t key)
{
    return ~key * 3;
}

static uint32_t digest(const struct row *row)
{
    uint32_t sum = 0;
    for (unsigned i = 0; i < FIELDS; i++)
        sum += row->fields[i] << i | row->fields[i] >> (31 - i) >> 1;
    return sum;
}

static void *prepare(size_t bytes, uint64_t seed)
{
    uint32_t row_count = MAX(bytes / sizeof(struct row), 1);
    struct table *table = memory_allocate(sizeof *table + row_count * sizeof(struct row));
    if (!table)
        return NULL;
    table->row_count = row_count;
    table->salt = scramble(seed);
    for (uint32_t i = 0; i < row_count; i++)
        table->rows[i].bucket = END;
    for (uint32_t i = 0; i < row_count; i++) {
        uint32_t key = key_of(table, i);
        struct row *row = &table->rows[i], *head = &table->rows[below(key, row_count)];
        for (unsigned field = 0; field < FIELDS; field++)
            row->fields[field] = key * (2 * field + 1);
        row->checksum = answer_to(key) - digest(row);
        row->next = head->bucket;
        head->bucket = i;
    }
    return table;
}

/* An index that bad memory has changed gives NULL, never an endless search. */
static struct row *find(struct table *table, uint32_t key)
{
    struct row *head = &table->rows[below(key, table->row_count)];
    head->pins++;
    uint32_t at = head->bucket;
    for (unsigned length = 0; at < table->row_count && length < LONGEST_CHAIN; length++) {
        struct row *row = &table->rows[at];
        row->pins++;
        if (row->fields[0] == key)
            return row;
        at = row->next;
    }
    return NULL;
}

static void run(void *state)
{
    struct table *table = state;
    for (unsigned i = 0; i < LOOKUPS_PER_UNIT; i++) {
        uint32_t key = key_of(table, below(scramble(table->position++), table->row_count));
        const struct row *row = find(table, key);
        table->wrong |= !row || digest(row) + row->checksum != answer_to(key);
    }
}

static bool verify(void *state)
{
    struct table *table = state;
    bool right = !table->wrong;
    table->wrong = false;
    return right;
}

const struct workload lookups_workload = {"lookups", prepare, run, verify, lookups_warm};

uint32_t lookups_position(const void *state)
{
    const struct table *table = state;
    return table->position;
}

void lookups_seek(void *state, uint32_t position)
{
    struct table *table = state;
    table->position = position;
}

void lookups_warm(void *state)
{
    struct table *table = state;
    for (size_t i = 0; i < MIN(table->row_count, MOST_WARMED_BYTES / sizeof(struct row)); i++)
        table->rows[i].pins++;
}

/*
 * A unit scans, parses and evaluates one page of statements such as `kq=(b+17)*xz-c;`. The
 * generator works out each value as it writes the text, so the answer does not come from the code
 * that it checks. Pages differ, so that no branch predictor can learn them.
 */
#include "bench/workloads/workload.h"

#include <string.h>

#include "kernel/memory.h"
#include "kernel/random.h"

#define PAGE_BYTES 1024
#define NAMES 40
#define SLOTS 64
#define DEEPEST 3
/* An expression has at most 2^DEEPEST operands of four characters, each with three more. */
#define LONGEST_STATEMENT (7 * (1 << DEEPEST) + 8)

struct page {
    uint32_t answer;
    char text[PAGE_BYTES - sizeof(uint32_t)];
};

struct compiler {
    const char *at;
    struct symbol {
        uint32_t name, value;
    } symbols[SLOTS];
    bool wrong;
    unsigned page_count, next_page;
    struct page pages[];
};

struct generator {
    struct random random;
    char *at;
    uint32_t values[NAMES];
};

static uint32_t combine(uint32_t left, char operation, uint32_t right)
{
    return operation == '+' ? left + right : operation == '-' ? left - right : left * right;
}

static uint32_t digest(uint32_t so_far, uint32_t value)
{
    return so_far * 31 + value;
}

static unsigned write_name(struct generator *out)
{
    unsigned name = random_between(&out->random, 0, NAMES - 1);
    for (unsigned rest = name * name * 7 + 1; rest; rest /= 26)
        *out->at++ = 'a' + rest % 26;
    return name;
}

static uint32_t write_expression(struct generator *out, unsigned depth)
{
    unsigned choice = random_between(&out->random, depth == DEEPEST ? 4 : 0, 6);
    if (choice > 4)
        return out->values[write_name(out)];
    if (choice == 4) {
        uint32_t value = 0;
        for (unsigned digits = random_between(&out->random, 1, 4); digits; digits--) {
            unsigned digit = random_between(&out->random, 0, 9);
            *out->at++ = '0' + digit;
            value = 10 * value + digit;
        }
        return value;
    }
    char operation = "+-*+"[choice];
    *out->at++ = '(';
    uint32_t left = write_expression(out, depth + 1);
    *out->at++ = operation;
    uint32_t right = write_expression(out, depth + 1);
    *out->at++ = ')';
    return combine(left, operation, right);
}

static void write_page(struct generator *out, struct page *page)
{
    memset(out->values, 0, sizeof out->values);
    for (out->at = page->text; out->at + LONGEST_STATEMENT < page->text + sizeof page->text;) {
        unsigned name = write_name(out);
        *out->at++ = '=';
        uint32_t value = write_expression(out, 0);
        *out->at++ = ';';
        out->values[name] = value;
        page->answer = digest(page->answer, value);
    }
}

static void *prepare(size_t bytes, uint64_t seed)
{
    unsigned page_count = MAX(bytes / PAGE_BYTES, 1);
    struct compiler *compiler = memory_allocate(sizeof *compiler + page_count * PAGE_BYTES);
    if (!compiler)
        return NULL;
    struct generator out = {.random = {seed}};
    compiler->page_count = page_count;
    for (unsigned i = 0; i < page_count; i++)
        write_page(&out, &compiler->pages[i]);
    return compiler;
}

/* Text that bad memory has changed gives a wrong answer, never an endless search. */
static uint32_t *look_up(struct compiler *compiler)
{
    uint32_t name = 0;
    while (*compiler->at >= 'a' && *compiler->at <= 'z')
        name = name << 8 | *compiler->at++;
    unsigned slot = name * 2654435761U >> 26;
    for (unsigned probes = 0; probes < SLOTS; probes++, slot = (slot + 1) % SLOTS)
        if (!compiler->symbols[slot].name || compiler->symbols[slot].name == name)
            break;
    compiler->symbols[slot].name = name;
    return &compiler->symbols[slot].value;
}

static char take(struct compiler *compiler)
{
    return *compiler->at ? *compiler->at++ : '\0';
}

static uint32_t evaluate(struct compiler *compiler)
{
    if (*compiler->at >= 'a')
        return *look_up(compiler);
    if (*compiler->at != '(') {
        uint32_t value = 0;
        while (*compiler->at >= '0' && *compiler->at <= '9')
            value = 10 * value + (*compiler->at++ - '0');
        return value;
    }
    take(compiler);
    uint32_t left = evaluate(compiler);
    char operation = take(compiler);
    uint32_t right = evaluate(compiler);
    take(compiler);
    return combine(left, operation, right);
}

static void run(void *state)
{
    struct compiler *compiler = state;
    const struct page *page = &compiler->pages[compiler->next_page++ % compiler->page_count];
    uint32_t answer = 0;
    memset(compiler->symbols, 0, sizeof compiler->symbols);
    for (compiler->at = page->text; *compiler->at; take(compiler)) {
        uint32_t *variable = look_up(compiler);
        take(compiler);
        *variable = evaluate(compiler);
        answer = digest(answer, *variable);
    }
    compiler->wrong |= answer != page->answer;
}

static bool verify(void *state)
{
    struct compiler *compiler = state;
    bool right = !compiler->wrong;
    compiler->wrong = false;
    return right;
}

const struct workload compiler_workload = {"compiler", prepare, run, verify, NULL};

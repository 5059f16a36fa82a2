#include "kernel/console/qr/encode.h"

#include <string.h>

#define MAX_CODEWORDS 3706
#define MAX_CHECK_WORDS 30

#define NUMERIC_MODE 1
#define LEVEL_L 1
#define FIELD_POLYNOMIAL 0x11D
#define FORMAT_POLYNOMIAL 0x537
#define FORMAT_MASK 0x5412
#define VERSION_POLYNOMIAL 0x1F25

/* Every fifth size of the standard's table 9 and annex E. */
static const struct size {
    unsigned version, codewords, blocks, check_words; /* check words are per block */
    unsigned alignment_step;
} sizes[] = {
    {10, 346, 4, 18, 22},   {15, 655, 6, 22, 22},   {20, 1085, 8, 28, 28},  {25, 1588, 12, 26, 26},
    {30, 2185, 15, 30, 26}, {35, 2876, 19, 30, 24}, {40, 3706, 25, 30, 28},
};

static unsigned data_words(const struct size *size)
{
    return size->codewords - size->blocks * size->check_words;
}

static unsigned count_bits(const struct size *size)
{
    return size->version < 27 ? 12 : 14;
}

static const struct size *smallest_size(size_t digits)
{
    const struct size *size = sizes;
    while (4 + count_bits(size) + (digits * 10 + 2) / 3 > 8 * data_words(size))
        size++;
    return size;
}

static void append_bits(uint8_t *words, unsigned *length, unsigned value, unsigned count)
{
    for (; count--; ++*length)
        words[*length / 8] |= (value >> count & 1) << (7 - *length % 8);
}

/* `words` starts zeroed, which also makes the terminator. */
static void pack_digits(const struct size *size, const char *digits, uint8_t *words)
{
    unsigned length = 0;
    append_bits(words, &length, NUMERIC_MODE, 4);
    append_bits(words, &length, strlen(digits), count_bits(size));
    while (*digits) {
        unsigned group = 0, count = 0;
        for (; count < 3 && *digits; count++)
            group = group * 10 + (*digits++ - '0');
        append_bits(words, &length, group, 3 * count + 1);
    }
    for (unsigned first = (length + 4 + 7) / 8, i = first; i < data_words(size); i++)
        words[i] = (i - first) % 2 ? 0x11 : 0xEC;
}

static uint8_t field_product(unsigned left, unsigned right)
{
    unsigned product = 0;
    for (; right; right >>= 1) {
        product ^= right & 1 ? left : 0;
        left = left << 1 ^ (left & 0x80 ? FIELD_POLYNOMIAL : 0);
    }
    return product;
}

/* The Reed-Solomon generator, (x - 1)(x - 2)(x - 4)..., highest power first. */
static void make_generator(uint8_t *generator, unsigned degree)
{
    generator[0] = 1;
    for (unsigned done = 0, root = 1; done < degree; done++, root = field_product(root, 2))
        for (unsigned i = done + 1; i > 0; i--)
            generator[i] ^= field_product(generator[i - 1], root);
}

/* Splits the data into blocks, the longer ones last, and deals out their words in turn. */
static void add_check_words(const struct size *size, const uint8_t *data, uint8_t *words)
{
    uint8_t generator[MAX_CHECK_WORDS + 1] = {0};
    make_generator(generator, size->check_words);
    unsigned shortest = data_words(size) / size->blocks;
    unsigned short_blocks = size->blocks - data_words(size) % size->blocks;
    for (unsigned block = 0; block < size->blocks; block++) {
        uint8_t remainder[MAX_CHECK_WORDS + 1] = {0};
        for (unsigned i = 0; i < shortest + (block >= short_blocks); i++, data++) {
            words[i * size->blocks + block - (i == shortest ? short_blocks : 0)] = *data;
            uint8_t factor = *data ^ remainder[0];
            for (unsigned j = 0; j < size->check_words; j++)
                remainder[j] = remainder[j + 1] ^ field_product(generator[j + 1], factor);
        }
        for (unsigned j = 0; j < size->check_words; j++)
            words[data_words(size) + j * size->blocks + block] = remainder[j];
    }
}

struct drawing {
    struct qr_code *code;
    bool fixed[QR_MAX_SIDE][QR_MAX_SIDE]; /* the modules that hold no data */
};

static void fix(struct drawing *drawing, unsigned row, unsigned column, bool dark)
{
    if (row < drawing->code->side && column < drawing->code->side) {
        drawing->code->dark[row][column] = dark;
        drawing->fixed[row][column] = true;
    }
}

/* Concentric squares. Bit n of `dark_rings` is the one at distance n from the centre. */
static void draw_target(struct drawing *drawing, unsigned row, unsigned column, int radius,
                        unsigned dark_rings)
{
    for (int down = -radius; down <= radius; down++)
        for (int across = -radius; across <= radius; across++)
            fix(drawing, row + down, column + across,
                dark_rings >> MAX(__builtin_abs(down), __builtin_abs(across)) & 1);
}

static void draw_patterns(struct drawing *drawing, const struct size *size)
{
    unsigned side = drawing->code->side, last = size->version / 7 + 1;
    for (unsigned i = 0; i < side; i++) {
        fix(drawing, 6, i, i % 2 == 0);
        fix(drawing, i, 6, i % 2 == 0);
    }
    draw_target(drawing, 3, 3, 4, 0x0B);
    draw_target(drawing, 3, side - 4, 4, 0x0B);
    draw_target(drawing, side - 4, 3, 4, 0x0B);
    for (unsigned i = 0; i <= last; i++) {
        for (unsigned j = 0; j <= last; j++) {
            bool is_under_finder = MIN(i, j) == 0 && MAX(i, j) % last == 0;
            if (!is_under_finder)
                draw_target(drawing, i ? side - 7 - (last - i) * size->alignment_step : 6,
                            j ? side - 7 - (last - j) * size->alignment_step : 6, 2, 0x05);
        }
    }
}

static unsigned with_bch_bits(unsigned value, unsigned polynomial, unsigned degree)
{
    unsigned remainder = value << degree;
    for (unsigned shift = 6; shift--;)
        remainder ^= remainder >> (shift + degree) & 1 ? polynomial << shift : 0;
    return value << degree | remainder;
}

static void draw_format_and_version(struct drawing *drawing, unsigned version, unsigned mask)
{
    unsigned side = drawing->code->side;
    unsigned format = with_bch_bits(LEVEL_L << 3 | mask, FORMAT_POLYNOMIAL, 10) ^ FORMAT_MASK;
    for (unsigned i = 0; i < 15; i++) {
        fix(drawing, i < 8 ? i + (i > 5) : side - 15 + i, 8, format >> i & 1);
        fix(drawing, 8, i < 8 ? side - 1 - i : 14 - i + (i == 8), format >> i & 1);
    }
    fix(drawing, side - 8, 8, true);
    unsigned version_bits = with_bch_bits(version, VERSION_POLYNOMIAL, 12);
    for (unsigned i = 0; i < 18; i++) {
        fix(drawing, i / 3, side - 11 + i % 3, version_bits >> i & 1);
        fix(drawing, side - 11 + i % 3, i / 3, version_bits >> i & 1);
    }
}

static bool is_inverted(unsigned mask, unsigned i, unsigned j)
{
    const unsigned conditions[QR_MASKS] = {
        (i + j) % 2,
        i % 2,
        j % 3,
        (i + j) % 3,
        (i / 2 + j / 3) % 2,
        i * j % 2 + i * j % 3,
        (i * j + i * j % 3) % 2,
        (i + j + i * j % 3) % 2,
    };
    return conditions[mask] == 0;
}

/* Up and down in columns two modules wide, from the bottom right, stepping over the timing. */
static void draw_words(struct drawing *drawing, const uint8_t *words, unsigned mask)
{
    unsigned side = drawing->code->side;
    for (unsigned step = 0, bit = 0; step < side * (side - 1); step++) {
        unsigned lane = step / (2 * side), along = step / 2 % side;
        unsigned row = lane % 2 ? along : side - 1 - along;
        unsigned column = side - 1 - 2 * lane - step % 2;
        column -= column <= 6;
        if (drawing->fixed[row][column])
            continue;
        bool is_set = words[bit / 8] & 0x80 >> bit % 8;
        drawing->code->dark[row][column] = is_set != is_inverted(mask, row, column);
        bit++;
    }
}

void qr_encode(struct qr_code *code, const char *digits, unsigned mask)
{
    const struct size *size = smallest_size(strlen(digits));
    uint8_t data[MAX_CODEWORDS] = {0};
    uint8_t words[MAX_CODEWORDS + 1] = {0}; /* Some sizes have a few modules left over. */
    pack_digits(size, digits, data);
    add_check_words(size, data, words);

    struct drawing drawing = {.code = code};
    code->side = 17 + 4 * size->version;
    draw_patterns(&drawing, size);
    draw_format_and_version(&drawing, size->version, mask);
    draw_words(&drawing, words, mask);
}

/*
 * A block's right answer is the checksum of a result that was inflated again and found equal to
 * the text. Blocks differ, so that no branch predictor can learn them.
 */
#include "bench/workloads/compression.h"

#include <string.h>
#include <zlib.h>

#include "kernel/memory.h"
#include "kernel/random.h"

#define BLOCK_BYTES 2048
#define WINDOW_BITS 12
#define MEMORY_LEVEL 4
#define WORDS 200

struct text_block {
    uint32_t answer;
    uint8_t text[BLOCK_BYTES];
};

struct compressor {
    z_stream stream;
    uint8_t packed[BLOCK_BYTES];
    bool wrong;
    unsigned block_count, next_block;
    struct text_block blocks[];
};

const char compression_library[] = "zlib " ZLIB_VERSION;

static void *allocate(void *unused, unsigned count, unsigned size)
{
    (void)unused;
    return memory_allocate((size_t)count * size);
}

/* The experiment's memory is released as a whole. */
static void keep(void *unused, void *address)
{
    (void)unused;
    (void)address;
}

/* Words from a small vocabulary, some far more often than others. */
static void write_text(uint8_t *text, struct random *random)
{
    uint32_t letters = 0;
    for (unsigned i = 0; i < BLOCK_BYTES; i++) {
        text[i] = letters ? 'a' + letters % 26 : ' ';
        if (letters) {
            letters /= 26;
        } else {
            uint32_t word = random_between(random, 1, random_between(random, 1, WORDS));
            letters = word * word * word * 97;
        }
    }
}

/* Returns the length of the result in `packed`, or 0. */
static unsigned pack(struct compressor *compressor, struct text_block *block)
{
    z_stream *stream = &compressor->stream;
    deflateReset(stream);
    stream->next_in = block->text;
    stream->avail_in = BLOCK_BYTES;
    stream->next_out = compressor->packed;
    stream->avail_out = sizeof compressor->packed;
    return deflate(stream, Z_FINISH) == Z_STREAM_END ? stream->total_out : 0;
}

static bool unpacks_to(z_stream *stream, uint8_t *packed, unsigned length, const uint8_t *text)
{
    uint8_t unpacked[BLOCK_BYTES];
    inflateReset(stream);
    stream->next_in = packed;
    stream->avail_in = length;
    stream->next_out = unpacked;
    stream->avail_out = sizeof unpacked;
    return inflate(stream, Z_FINISH) == Z_STREAM_END && !stream->avail_out &&
           memcmp(unpacked, text, BLOCK_BYTES) == 0;
}

static bool write_blocks(struct compressor *compressor, uint64_t seed)
{
    struct random random = {seed};
    z_stream inverse = {.zalloc = allocate, .zfree = keep};
    size_t mark = memory_mark();
    if (inflateInit2(&inverse, -WINDOW_BITS) != Z_OK)
        return false;
    for (unsigned i = 0; i < compressor->block_count; i++) {
        struct text_block *block = &compressor->blocks[i];
        write_text(block->text, &random);
        unsigned length = pack(compressor, block);
        compressor->wrong |= !unpacks_to(&inverse, compressor->packed, length, block->text);
        block->answer = adler32(1, compressor->packed, length);
    }
    memory_release(mark);
    return true;
}

static void *prepare(size_t bytes, uint64_t seed)
{
    unsigned block_count = MAX(bytes / BLOCK_BYTES, 1);
    struct compressor *compressor =
        memory_allocate(sizeof *compressor + block_count * sizeof(struct text_block));
    if (!compressor)
        return NULL;
    compressor->block_count = block_count;
    compressor->stream = (z_stream){.zalloc = allocate, .zfree = keep};
    if (deflateInit2(&compressor->stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, -WINDOW_BITS,
                     MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        return NULL;
    return write_blocks(compressor, seed) ? compressor : NULL;
}

static void run(void *state)
{
    struct compressor *compressor = state;
    struct text_block *block =
        &compressor->blocks[compressor->next_block++ % compressor->block_count];
    compressor->wrong |= adler32(1, compressor->packed, pack(compressor, block)) != block->answer;
}

static bool verify(void *state)
{
    struct compressor *compressor = state;
    bool right = !compressor->wrong;
    compressor->wrong = false;
    return right;
}

const struct workload compression_workload = {"compression", prepare, run, verify, NULL};

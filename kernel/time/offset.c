#include "kernel/time/offset.h"

#include "kernel/hw.h"
#include "kernel/time/clock.h"
#include "kernel/time/stamp.h"

#define LEAST_TURNS 6
#define MOST_TURNS 200
#define ENOUGH_NS (1 * NS_PER_MS)
#define PATIENCE_NS (2 * NS_PER_S)

static bool await_turn(const struct ping_pong *game, uint32_t turn, uint64_t deadline)
{
    for (unsigned polls = 1; game->turn != turn; polls++) {
        hw_relax();
        if (polls % 1024 == 0 && clock_passed(deadline))
            return false;
    }
    return true;
}

/* Both sides run this one loop, so that both directions cost the same and the middle is fair. */
static struct tsc_offset play(struct ping_pong *game, uint32_t first_turn)
{
    uint64_t enough = clock_deadline(ENOUGH_NS);
    int64_t fastest = INT64_MAX;
    for (uint32_t turn = first_turn;; turn += 2) {
        bool wants_end = turn >= MOST_TURNS || (turn >= LEAST_TURNS && clock_passed(enough));
        if (!await_turn(game, turn, clock_deadline(PATIENCE_NS)))
            return (struct tsc_offset){.known = false};
        uint64_t now = stamp();
        if (turn)
            fastest = MIN(fastest, (int64_t)(now - game->sent_tsc));
        if (game->last)
            return (struct tsc_offset){true, -fastest, game->fastest};
        /* The follower ends the game, so that the leader is the one who hears both sides. */
        bool last = wants_end & turn;
        game->sent_tsc = now;
        game->fastest = fastest;
        game->last = last;
        game->turn = turn + 1;
        if (last)
            return (struct tsc_offset){.known = false};
    }
}

struct tsc_offset offset_lead(struct ping_pong *game)
{
    return play(game, 0);
}

void offset_follow(struct ping_pong *game)
{
    play(game, 1);
}

int64_t offset_correction(struct tsc_offset offset)
{
    bool excludes_zero = offset.low > 0 || offset.high < 0;
    return offset.known && excludes_zero ? offset.low + (offset.high - offset.low) / 2 : 0;
}

bool offset_held(struct tsc_offset before, struct tsc_offset after)
{
    return before.known && after.known &&
           MAX(before.low, after.low) <= MIN(before.high, after.high);
}

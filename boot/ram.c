#include "boot/ram.h"

#define REACH BIT(32)

static struct ram_range within_reach(uint64_t start, uint64_t length)
{
    start = MIN(start, REACH);
    return (struct ram_range){start, start + MIN(length, REACH - start)};
}

static uint64_t length_of(struct ram_range range)
{
    return range.end - range.start;
}

static void keep(struct ram_map *map, struct ram_range range)
{
    if (range.start >= range.end)
        return;
    if (map->count < MAX_RAM_RANGES) {
        map->ranges[map->count++] = range;
        return;
    }
    struct ram_range *smallest = map->ranges;
    for (unsigned i = 1; i < map->count; i++)
        if (length_of(map->ranges[i]) < length_of(*smallest))
            smallest = &map->ranges[i];
    if (length_of(*smallest) < length_of(range))
        *smallest = range;
}

/* Takes out every range that overlaps or adjoins `range`, and returns their union with it. */
static struct ram_range take_touching(struct ram_map *map, struct ram_range range)
{
    struct ram_range joined = range;
    for (unsigned i = map->count; i-- > 0;) {
        struct ram_range other = map->ranges[i];
        if (other.start > range.end || other.end < range.start)
            continue;
        joined = (struct ram_range){MIN(joined.start, other.start), MAX(joined.end, other.end)};
        map->ranges[i] = map->ranges[--map->count];
    }
    return joined;
}

void ram_include(struct ram_map *map, uint64_t start, uint64_t length)
{
    keep(map, take_touching(map, within_reach(start, length)));
}

void ram_exclude(struct ram_map *map, uint64_t start, uint64_t length)
{
    struct ram_range hole = within_reach(start, length);
    if (!length_of(hole))
        return;
    struct ram_range joined = take_touching(map, hole);
    keep(map, (struct ram_range){joined.start, hole.start});
    keep(map, (struct ram_range){hole.end, joined.end});
}

bool ram_holds(const struct ram_map *map, struct ram_range range)
{
    for (unsigned i = 0; i < map->count; i++)
        if (map->ranges[i].start <= range.start && range.end <= map->ranges[i].end)
            return true;
    return false;
}

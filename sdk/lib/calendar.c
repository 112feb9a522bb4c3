/* The calendar is monotonic, so that Linux can't postpone a wait for a date. */
#include <ringmaster/vault.h>

#include "kernel.h"
#include "ring.h"
#include "ticks.h"

/* An enclave that has any counter has this one first. */
#define CALENDAR_COUNTER 0

#define LATEST (INT64_MAX / 2)

static uint64_t read_linux_calendar(void)
{
    static bool has_no_proxy;

    has_no_proxy = has_no_proxy || rm_ring_connect() == -RM_ENODEV;
    uint8_t *pages = rm_ring.pages;

    return pages ? rm_ring_notes(pages)->calendar : 0;
}

/* It never runs ahead of the truth, so unlike Linux's word it can be kept for later boots. */
static volatile uint64_t floor_at_power_on;

static void raise_floor(uint64_t present)
{
    uint64_t uptime = rm_now_ns();

    if (present > floor_at_power_on + uptime)
        floor_at_power_on = present - uptime;
}

static int64_t raise_kept_floor(uint64_t least)
{
    return rm_syscall(RM_SYS_COUNTER, (uint64_t[RM_SYSCALL_REGISTERS]){CALENDAR_COUNTER, least});
}

static uint64_t read_floor(void)
{
    static bool is_read;

    if (!is_read) {
        uint64_t x[RM_SYSCALL_REGISTERS] = {0};
        int64_t kept = raise_kept_floor(0);

        rm_syscall(RM_SYS_PLATFORM, x);
        floor_at_power_on = x[1] > floor_at_power_on ? x[1] : floor_at_power_on;
        raise_floor(kept > 0 ? (uint64_t)kept : 0);
        is_read = kept != -RM_EAGAIN;
    }
    return floor_at_power_on;
}

uint64_t rm_calendar_at_power_on(void)
{
    static volatile uint64_t latest;
    uint64_t reported = read_linux_calendar(), floor = read_floor();

    if (reported > latest && reported <= LATEST)
        latest = reported;
    return latest > floor ? latest : floor;
}

int rm_calendar_keep(uint64_t trusted_ns)
{
    static uint64_t under_way;

    if (trusted_ns > LATEST)
        return -RM_ERANGE;
    read_floor();
    raise_floor(trusted_ns);
    if (!under_way || trusted_ns > under_way)
        under_way = floor_at_power_on + rm_now_ns();
    int64_t kept = raise_kept_floor(under_way);

    if (kept != -RM_EAGAIN)
        under_way = 0;
    return kept < 0 ? (int)kept : 0;
}

uint64_t rm_calendar_ns(void)
{
    return rm_calendar_at_power_on() + rm_now_ns();
}

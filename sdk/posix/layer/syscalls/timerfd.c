/* A timerfd counts its expiries from the secure timer, so Linux can't delay one. */
#include <sys/timerfd.h>

#include "../call/wait.h"
#include "../core/time_units.h"
#include "../io/descriptor.h"
#include "../io/local.h"

/* Each belongs to the file with the same index. */
static struct timer {
    /* This is the first expiry that has not been read, or RM_NEVER. */
    uint64_t expiry;
    uint64_t interval;
    bool has_calendar_clock;
    /* Its expiry is a date, and so comes sooner or later if the calendar is set. */
    bool follows_calendar;
} timers[MAX_FDS];

static uint64_t now_for(const struct timer *timer)
{
    struct timespec time;
    uint64_t now = rm_now_ns();

    if (timer->follows_calendar && rm_sys_clock_gettime(CLOCK_REALTIME, &time) == 0)
        from_timespec(&time, &now);
    return now;
}

static uint64_t count_expiries(const struct timer *timer, uint64_t now)
{
    if (now < timer->expiry)
        return 0;
    return timer->interval ? 1 + (now - timer->expiry) / timer->interval : 1;
}

static uint64_t expiry_after(const struct timer *timer, uint64_t count)
{
    if (!count)
        return timer->expiry;
    return timer->interval
               ? saturating_add(timer->expiry + (count - 1) * timer->interval, timer->interval)
               : RM_NEVER;
}

static uint64_t poll_expiries(const struct timer *timer)
{
    uint64_t now = now_for(timer);

    if (now < timer->expiry && timer->expiry != RM_NEVER)
        wake_by(timer->follows_calendar ? rm_now_ns() + (timer->expiry - now) : timer->expiry);
    return count_expiries(timer, now);
}

static long read_timer(struct file *file, struct cursor *to)
{
    struct timer *timer = &timers[file - files];
    uint64_t count;
    int status = to->left < sizeof count ? -EINVAL : AWAIT(count = poll_expiries(timer));

    if (status < 0)
        return status;
    timer->expiry = expiry_after(timer, count);
    return cursor_copy(to, TO_PROGRAM, (uint8_t *)&count, sizeof count);
}

static int timer_events(struct file *file, int wanted)
{
    return wanted & POLLIN && poll_expiries(&timers[file - files]) ? POLLIN : 0;
}

long rm_sys_timerfd_create(int clock, int flags)
{
    static const struct local_operations operations = {.read = read_timer, .events = timer_events};

    ENTER_SYSCALL;
    if (flags & ~(TFD_NONBLOCK | TFD_CLOEXEC) ||
        (clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC && clock != CLOCK_BOOTTIME))
        return -EINVAL;
    int fd = local_install(KIND_TIMERFD, &operations, O_RDWR | flags);

    if (fd >= 0)
        timers[fd_lookup(fd) - files] =
            (struct timer){.expiry = RM_NEVER, .has_calendar_clock = clock == CLOCK_REALTIME};
    return fd;
}

long rm_sys_timerfd_gettime(int fd, struct itimerspec *setting)
{
    ENTER_SYSCALL;
    const struct file *file = fd_get(fd);

    if (!file || file->kind != KIND_TIMERFD)
        return file ? -EINVAL : -EBADF;
    const struct timer *timer = &timers[file - files];
    uint64_t now = now_for(timer), next = expiry_after(timer, count_expiries(timer, now));

    *setting = (struct itimerspec){as_timespec(timer->interval),
                                   as_timespec(next == RM_NEVER ? 0 : next - now)};
    return 0;
}

long rm_sys_timerfd_settime(int fd, int flags, const struct itimerspec *setting,
                            struct itimerspec *before)
{
    ENTER_SYSCALL;
    const struct file *file = fd_get(fd);
    uint64_t value, interval;

    if (flags & ~TFD_TIMER_ABSTIME || !from_timespec(&setting->it_value, &value) ||
        !from_timespec(&setting->it_interval, &interval))
        return -EINVAL;
    long status = rm_sys_timerfd_gettime(fd, before ? before : &(struct itimerspec){0});

    if (status < 0)
        return status;
    struct timer *timer = &timers[file - files];

    timer->follows_calendar = flags && timer->has_calendar_clock;
    timer->interval = interval;
    timer->expiry = value ? saturating_add(flags ? 0 : rm_now_ns(), value) : RM_NEVER;
    file_notify(file, POLLIN);
    return 0;
}

/* eventfd, timerfd and epoll, held against Linux's own where time plays no part. */
#include <sys/eventfd.h>
#include <sys/timerfd.h>

#include "layer.h"

#define COUNTERS  5
#define INSTANCES 2

struct pair {
    int ours, theirs;
};

static struct pair counters[COUNTERS], instances[INSTANCES];

static struct pair new_counter(void)
{
    int flags = EFD_NONBLOCK | (random_below(2) ? EFD_SEMAPHORE : 0);
    unsigned initial = random_below(2);

    return (struct pair){(int)rm_sys_eventfd2(initial, flags), eventfd(initial, flags)};
}

static void replace_counter(struct pair *counter)
{
    SAME(rm_sys_close(counter->ours), close(counter->theirs));
    *counter = new_counter();
}

static void write_counter(struct pair *counter)
{
    static const uint64_t values[] = {1, 1, 1, 2, UINT64_MAX - 1, UINT64_MAX};
    uint64_t value = ANY(values);
    size_t size = random_below(10) ? sizeof value : 4;

    SAME(rm_sys_write(counter->ours, &value, size), write(counter->theirs, &value, size));
}

static void read_counter(struct pair *counter)
{
    uint64_t ours[2] = {0}, theirs[2] = {0};
    size_t size = 4U << random_below(3);

    SAME(rm_sys_read(counter->ours, ours, size), read(counter->theirs, theirs, size));
    CHECK(ours[0] == theirs[0]);
}

static void change_watch(struct pair *counter)
{
    static const int operations[] = {EPOLL_CTL_ADD, EPOLL_CTL_ADD, EPOLL_CTL_MOD, EPOLL_CTL_DEL};
    static const uint32_t interests[] = {EPOLLIN, EPOLLIN, EPOLLOUT, EPOLLIN | EPOLLOUT, 0};
    static const uint32_t modes[] = {0, EPOLLET, EPOLLET, EPOLLONESHOT};
    const struct pair *instance = &ANY(instances);
    struct epoll_event event = {ANY(interests), {.u64 = (uint64_t)(counter - counters)}};
    int operation = ANY(operations);

    event.events |= ANY(modes);
    SAME(rm_sys_epoll_ctl(instance->ours, operation, counter->ours, &event),
         epoll_ctl(instance->theirs, operation, counter->theirs, &event));
}

/* Linux promises no order, so this has eight bits for each counter's events. */
static long summary(const struct epoll_event *events, long count)
{
    long all = 0;

    for (long i = 0; i < count; i++)
        all |= (long)events[i].events << 8 * events[i].data.u64;
    return all;
}

static void harvest(struct pair *counter)
{
    const struct pair *instance = &ANY(instances);
    struct epoll_event ours[COUNTERS], theirs[COUNTERS];
    long count = SAME(rm_sys_epoll_pwait(instance->ours, ours, COUNTERS, 0, NULL),
                      epoll_wait(instance->theirs, theirs, COUNTERS, 0));

    SAME(summary(ours, count), summary(theirs, count));
}

CASE(random_calls_on_eventfds_and_epoll_do_as_on_linux)
{
    static void (*const actions[])(struct pair *) = {
        write_counter, write_counter, read_counter, read_counter, read_counter,
        change_watch,  change_watch,  harvest,      harvest,      harvest,
    };

    for (size_t i = 0; i < INSTANCES; i++)
        instances[i] = (struct pair){(int)rm_sys_epoll_create1(0), epoll_create1(0)};
    for (size_t i = 0; i < COUNTERS; i++)
        counters[i] = new_counter();
    for (step = 0; step < 30000; step++) {
        struct pair *counter = &ANY(counters);

        (random_below(40) ? ANY(actions) : replace_counter)(counter);
    }
}

static long watch(int epoll, int fd, uint32_t events)
{
    return rm_sys_epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){events, {.fd = fd}});
}

static int epoll_of(int fd, uint32_t events)
{
    int epoll = (int)rm_sys_epoll_create1(EPOLL_CLOEXEC);

    CHECK_EQUAL(watch(epoll, fd, events), 0);
    return epoll;
}

static long next_events(int epoll, int milliseconds)
{
    struct epoll_event event;
    long count = rm_sys_epoll_pwait(epoll, &event, 1, milliseconds, NULL);

    return count == 1 ? event.events : count;
}

CASE(epoll_refuses_what_linux_refuses)
{
    int counter = (int)rm_sys_eventfd2(1, 0), inner = epoll_of(counter, EPOLLIN);
    int outer = epoll_of(inner, EPOLLIN);

    CHECK_EQUAL(next_events(outer, -1), EPOLLIN);
    CHECK_EQUAL(events_of(inner, POLLIN | POLLOUT), POLLIN);
    CHECK_EQUAL(watch(inner, outer, EPOLLIN), -ELOOP);
    CHECK_EQUAL(watch(inner, inner, EPOLLIN), -EINVAL);
    CHECK_EQUAL(watch(counter, inner, EPOLLIN), -EINVAL);
    CHECK_EQUAL(watch(inner, 40, EPOLLIN), -EBADF);
    CHECK_EQUAL(watch(inner, open_file("file", O_CREAT), EPOLLIN), -EPERM);
    CHECK_EQUAL(rm_sys_epoll_create1(1), -EINVAL);
    CHECK_EQUAL(next_events(counter, 0), -EINVAL);
    CHECK_EQUAL(next_events(40, 0), -EBADF);
    CHECK_EQUAL(rm_sys_read(inner, plenty, 8), -EINVAL);
}

CASE(a_watch_lasts_while_any_descriptor_has_its_file)
{
    int counter = (int)rm_sys_eventfd2(1, 0), copy = (int)rm_sys_dup(counter);
    int epoll = epoll_of(counter, EPOLLIN);

    CHECK_EQUAL(rm_sys_close(counter), 0);
    CHECK_EQUAL(next_events(epoll, 0), EPOLLIN);
    CHECK_EQUAL(rm_sys_close(copy), 0);
    counter = (int)rm_sys_eventfd2(1, 0);
    CHECK_EQUAL(next_events(epoll, 0), 0);
    for (int i = 0; i < 500; i++)
        CHECK_EQUAL(rm_sys_close(epoll_of(counter, EPOLLIN)), 0);
}

CASE(epoll_starves_no_file)
{
    int epoll = (int)rm_sys_epoll_create1(0), seen = 0;
    struct epoll_event event;

    for (int i = 0; i < 4; i++)
        CHECK_EQUAL(watch(epoll, (int)rm_sys_eventfd2(1, 0), EPOLLIN), 0);
    for (int i = 0; i < 4; i++) {
        CHECK_EQUAL(rm_sys_epoll_pwait(epoll, &event, 1, 0, NULL), 1);
        seen |= 1 << event.data.fd;
    }
    CHECK_EQUAL(__builtin_popcount(seen), 4);
}

CASE(an_edge_on_a_socket_is_reported_once)
{
    int theirs, fd = connected_pair(SOCK_NONBLOCK, &theirs);
    int epoll = epoll_of(fd, EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLET);

    CHECK_EQUAL(next_events(epoll, -1), EPOLLOUT);
    CHECK_EQUAL(write(theirs, "ab", 2), 2);
    CHECK_EQUAL(next_events(epoll, -1), EPOLLIN | EPOLLOUT);
    CHECK_EQUAL(rm_sys_read(fd, plenty, 1), 1);
    CHECK_EQUAL(next_events(epoll, 5), 0);
    EXPECT(fd, "b");
    CHECK_EQUAL(shutdown(theirs, SHUT_WR), 0);
    CHECK_EQUAL(next_events(epoll, -1), EPOLLIN | EPOLLOUT | EPOLLRDHUP);
    CHECK_EQUAL(rm_sys_read(fd, plenty, 1), 0);
    CHECK_EQUAL(next_events(epoll, 5), 0);
}

/* A lost edge would leave it waiting. Like nginx, it takes a short transfer for EAGAIN. */
CASE(with_64_shared_edges_alone_move_a_stream)
{
    static char received[MIB];
    int ends[2];
    size_t sent = 0, got = 0;

    for (size_t i = 0; i < MIB; i++)
        plenty[i] = (char)(i % 251);
    CHECK_EQUAL(rm_sys_socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
    int epoll = epoll_of(ends[0], EPOLLOUT | EPOLLET);

    CHECK_EQUAL(watch(epoll, ends[1], EPOLLIN | EPOLLET), 0);
    while (got < MIB) {
        bool writes = next_events(epoll, -1) & EPOLLOUT;
        size_t *done = writes ? &sent : &got;

        for (long size = 0, moved = 0; moved == size && *done < MIB;) {
            size = 1 + random_below(MIB - *done < 9000 ? MIB - *done : 9000);
            moved = writes ? rm_sys_write(ends[0], plenty + sent, size)
                           : rm_sys_read(ends[1], received + got, size);
            CHECK(moved > 0 || moved == -EAGAIN);
            *done += moved > 0 ? moved : 0;
        }
    }
    CHECK_EQUAL(memcmp(plenty, received, MIB), 0);
}

CASE(epoll_sees_a_connection_from_both_ends)
{
    struct sockaddr_in address;
    int listener = our_socket(SOCK_STREAM | SOCK_NONBLOCK, &address);
    int client = (int)rm_sys_socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    int connecting = epoll_of(client, EPOLLOUT | EPOLLET);

    CHECK_EQUAL(rm_sys_listen(listener, 4), 0);
    int accepting = epoll_of(listener, EPOLLIN | EPOLLOUT | EPOLLET);

    CHECK_EQUAL(next_events(connecting, -1), EPOLLOUT | EPOLLHUP);
    CHECK_EQUAL(rm_sys_connect(client, &address, sizeof address), -EINPROGRESS);
    CHECK_EQUAL(next_events(accepting, -1), EPOLLIN);
    CHECK_EQUAL(next_events(connecting, -1), EPOLLOUT);
    connect_to(&address, SOCK_STREAM);
    CHECK(rm_sys_accept(listener, NULL, NULL) >= 0);
    CHECK_EQUAL(next_events(accepting, -1), EPOLLIN);
    CHECK(rm_sys_accept(listener, NULL, NULL) >= 0);
}

static long set_timer(int fd, int flags, uint64_t value, uint64_t interval)
{
    struct itimerspec setting = {{(long)(interval / (1000 * MS)), (long)(interval % (1000 * MS))},
                                 {(long)(value / (1000 * MS)), (long)(value % (1000 * MS))}};

    return rm_sys_timerfd_settime(fd, flags, &setting, NULL);
}

static long expiries(int fd)
{
    uint64_t count;
    long size = rm_sys_read(fd, &count, sizeof count);

    return size == sizeof count ? (long)count : size;
}

CASE(a_timer_counts_each_interval_once_with_no_help_from_linux)
{
    int timer = (int)rm_sys_timerfd_create(CLOCK_MONOTONIC, 0);
    int epoll = epoll_of(timer, EPOLLIN | EPOLLET);
    uint64_t start = rm_now_ns() + MS, total = 0;

    linux_is_silent = true;
    CHECK_EQUAL(set_timer(timer, TFD_TIMER_ABSTIME, start, MS), 0);
    for (int i = 0; i < 10; i++) {
        if (i % 2) {
            CHECK_EQUAL(next_events(epoll, -1), EPOLLIN);
            CHECK_EQUAL(next_events(epoll, 3), 0);
        }
        uint64_t before = rm_now_ns();

        total += expiries(timer);
        CHECK(start + (total - 1) * MS <= rm_now_ns() && before < start + total * MS);
    }
}

CASE(a_timer_can_be_read_back_and_disarmed_and_follows_the_calendar)
{
    const uint64_t hour = 3600000 * MS;
    int timer = (int)rm_sys_timerfd_create(CLOCK_REALTIME, TFD_NONBLOCK);
    struct itimerspec setting;

    CHECK_EQUAL(expiries(timer), -EAGAIN);
    CHECK_EQUAL(set_timer(timer, 0, hour, 2 * hour), 0);
    CHECK_EQUAL(rm_sys_clock_settime(CLOCK_REALTIME, &(struct timespec){4000000000, 0}), 0);
    CHECK_EQUAL(rm_sys_timerfd_settime(timer, 0, &(struct itimerspec){0}, &setting), 0);
    CHECK(setting.it_interval.tv_sec == 7200 && setting.it_value.tv_sec / 100 == 35);

    CHECK_EQUAL(set_timer(timer, TFD_TIMER_ABSTIME, 4000000000000 * MS + hour, 0), 0);
    CHECK_EQUAL(expiries(timer), -EAGAIN);
    CHECK_EQUAL(rm_sys_clock_settime(CLOCK_REALTIME, &(struct timespec){4000003600, 0}), 0);
    CHECK_EQUAL(expiries(timer), 1);
    CHECK_EQUAL(expiries(timer), -EAGAIN);
    CHECK_EQUAL(rm_sys_timerfd_gettime(timer, &setting), 0);
    CHECK(!setting.it_value.tv_sec && !setting.it_value.tv_nsec);

    CHECK_EQUAL(rm_sys_write(timer, plenty, 8), -EINVAL);
    CHECK_EQUAL(rm_sys_read(timer, plenty, 7), -EINVAL);
    CHECK_EQUAL(set_timer(STDIN_FILENO, 0, 1, 0), -EINVAL);
    CHECK_EQUAL(rm_sys_timerfd_create(CLOCK_PROCESS_CPUTIME_ID, 0), -EINVAL);
}

CASE(a_datagram_that_the_program_sent_itself_beats_the_shortest_timeout)
{
    struct sockaddr_in address, other;
    int receiver = our_socket(SOCK_DGRAM, &address), sender = our_socket(SOCK_DGRAM, &other);
    struct timeval timeout = {0, 1};

    CHECK_EQUAL(rm_sys_setsockopt(receiver, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout), 0);
    CHECK_EQUAL(rm_sys_sendto(sender, "x", 1, 0, &address, sizeof address), 1);
    CHECK_EQUAL(rm_sys_connect(sender, &address, sizeof address), 0);
    CHECK_EQUAL(rm_sys_write(sender, plenty, 5000), 5000);
    /* Without this many looks, the timeout is never checked. */
    silent_looks = 130;
    CHECK_EQUAL(rm_sys_read(receiver, plenty, MIB), 1);
    silent_looks = 130;
    CHECK_EQUAL(rm_sys_read(receiver, plenty, MIB), 5000);

    /* Linux can't use this to hold a receiver for good, nor at all if the sender had a timeout. */
    PUT(sender, "x");
    linux_is_silent = true;
    CHECK_EQUAL(rm_sys_read(receiver, plenty, MIB), -EAGAIN);
    linux_is_silent = false;
    EXPECT(receiver, "x");
    timeout.tv_sec = 20;
    CHECK_EQUAL(rm_sys_setsockopt(sender, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout), 0);
    PUT(sender, "y");
    silent_looks = 200;
    CHECK_EQUAL(rm_sys_read(receiver, plenty, MIB), -EAGAIN);
}

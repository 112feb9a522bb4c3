/* Uses every kind of entry, arenas and promises. Then it faults, and needs its memory again. */
#include <ringmaster/arena.h>
#include <ringmaster/promise.h>

#include "../common.h"

#define PORT  7000
#define LARGE (64UL << 10)

#define QUEUE(user_data, operation, ...)                                                           \
    ({                                                                                             \
        struct rm_entry *entry = rm_get_entry();                                                   \
        rm_prep_##operation(entry, __VA_ARGS__);                                                   \
        rm_set_data(entry, user_data);                                                             \
        entry;                                                                                     \
    })
#define RUN(...) result_of(rm_promise_entry(QUEUE(0, __VA_ARGS__)))

static char *text, *back;

static int result_of(rm_promise promise)
{
    int result;

    while (!rm_promise_poll(promise, &result))
        rm_wait_period();
    return result;
}

static struct rm_outcome next_outcome(void)
{
    struct rm_outcome outcome;

    rm_submit();
    while (rm_peek(&outcome) != 0)
        rm_wait_period();
    return outcome;
}

static bool came_back(const char *expected)
{
    return memcmp(back, expected, strlen(expected)) == 0;
}

static void use_files(void)
{
    struct rm_iovec swapped[] = {{text + 4, 4}, {text, 4}}, whole = {back, 16};
    struct rm_statx status = {0};
    int folder = RUN(openat, RM_AT_FDCWD, "/tmp", RM_O_DIRECTORY, 0);
    int fd = RUN(openat, folder, "old", RM_O_RDWR | RM_O_CREAT, 0600);
    int failures = 0;

    rm_link(QUEUE(0, writev, fd, swapped, 2, 0));
    rm_link(QUEUE(0, fallocate, fd, 0, 0, 100));
    rm_link(QUEUE(0, ftruncate, fd, 7));
    rm_link(QUEUE(0, fsync, fd, 0));
    rm_link(QUEUE(0, mkdirat, folder, "in", 0700));
    rm_link(QUEUE(0, renameat, folder, "old", folder, "in/new", 0));
    rm_link(QUEUE(0, linkat, folder, "in/new", folder, "in/hard", 0));
    QUEUE(0, symlinkat, "in/hard", folder, "soft");
    for (int i = 0; i < RM_MAX_CHAIN; i++)
        failures += next_outcome().result < 0;
    failures += RUN(statx, folder, "soft", 0, RM_STATX_BASIC_STATS, &status) < 0;
    failures += RUN(unlinkat, folder, "soft", 0) < 0;

    int read = RUN(readv, fd, &whole, 1, 0);

    say("files: failures=%d size=%lu links=%u read=%d same=%d\n", failures, status.stx_size,
        status.stx_nlink, read, came_back("efghabc"));
}

static void use_pipes(void)
{
    int ends[2] = {-1, -1};
    char private[8] = "";

    RUN(pipe, ends);
    QUEUE(1, read, ends[0], back, 1, RM_CURRENT_OFFSET);
    rm_submit();
    wait_periods(2);
    rm_cancel(1);

    int cancelled = next_outcome().result;
    int late =
        result_of(rm_timeout(rm_promise_read(ends[0], private, 8, RM_CURRENT_OFFSET), 9 * MS));
    int written = result_of(rm_promise_write(ends[1], "private", 8, RM_CURRENT_OFFSET));
    int events = RUN(poll, ends[0], RM_POLLIN);

    result_of(rm_promise_read(ends[0], private, 8, RM_CURRENT_OFFSET));
    say("pipes: cancelled=%d late=%d written=%d events=%d same=%d\n", cancelled, late, written,
        events, strcmp(private, "private") == 0);
}

static void use_tcp(const struct rm_address *address)
{
    int listener = RUN(socket, RM_AF_INET, RM_SOCK_STREAM, 0), on = 1, option = 0;
    int accepted = 0, more = 0, client = -1, server = -1;
    struct rm_address peer = {0};

    RUN(setsockopt, listener, RM_SOL_SOCKET, RM_SO_REUSEADDR, &on, sizeof on);
    RUN(getsockopt, listener, RM_SOL_SOCKET, RM_SO_REUSEADDR, &option, sizeof option);
    RUN(bind, listener, address);
    RUN(listen, listener, 4);
    QUEUE(0, multishot_accept, listener, 3);
    rm_submit();
    for (int i = 0; i < 3; i++) {
        client = RUN(socket, RM_AF_INET, RM_SOCK_STREAM, 0);
        RUN(connect, client, address);

        struct rm_outcome outcome = next_outcome();

        server = outcome.result;
        accepted += server >= 0;
        more += outcome.more;
    }
    RUN(getpeername, client, &peer);
    RUN(send, client, text, 5, 0);
    RUN(shutdown, client, RM_SHUT_WR);

    int received = RUN(recv, server, back, 16, RM_MSG_WAITALL);

    say("tcp: option=%d accepted=%d more=%d port=%d received=%d same=%d\n", option, accepted, more,
        rm_network_order(peer.ipv4.port), received, came_back("abcde"));
}

static void use_udp(const struct rm_address *address)
{
    int fd = RUN(socket, RM_AF_INET, RM_SOCK_DGRAM, 0);
    struct rm_address sender = {0};
    struct rm_msghdr out = {&sender, &(struct rm_iovec){text + 2, 6}, 1, 0};
    struct rm_msghdr in = {NULL, &(struct rm_iovec){back + 2, 3}, 1, 0};

    RUN(bind, fd, address);
    RUN(sendto, fd, text + 6, 2, 0, address);
    RUN(recvfrom, fd, back, 16, 0, &sender);
    RUN(sendmsg, fd, &out, 0);
    RUN(recvmsg, fd, &in, 0);
    say("udp: port=%d flags=%d same=%d\n", rm_network_order(sender.ipv4.port), in.flags,
        came_back("ghcde"));
}

static rm_promise fill(int arena, void *context)
{
    (void)context;
    memset(rm_arena_push(arena, LARGE), 1, LARGE);
    return rm_promise_value(1);
}

int main(void)
{
    struct rm_address address = rm_ipv4(127, 0, 0, 1, PORT);
    int small = result_of(rm_promise_arena(32));
    int filled = result_of(rm_then(rm_promise_arena(LARGE), fill, NULL));

    say("life%lu: filled=%d beyond=%d\n", rm_restarts(), filled, rm_arena_open(LARGE));
    if (rm_restarts()) {
        say("finished\n");
        return 0;
    }
    text = memcpy(rm_arena_push(small, 16), "abcdefgh", sizeof "abcdefgh");
    back = rm_arena_push(small, 16);
    use_files();
    use_pipes();
    use_tcp(&address);
    use_udp(&address);
    while (rm_print_flush())
        rm_wait_period();
    __builtin_trap();
}

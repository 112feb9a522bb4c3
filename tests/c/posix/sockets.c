/* TCP and UDP, with peers on loopback that the cases open themselves. */
#include <limits.h>
#include <pthread.h>
#include <sys/ioctl.h>

#include "../../../sdk/lib/dispatch.h"
#include "../../../sdk/lib/pool.h"
#include <sys/un.h>

#include "layer.h"

static int theirs;
static struct sockaddr_in address, peer;

static void *echo(void *unused)
{
    static char bytes[64 * KIB];

    for (ssize_t size; (size = read(theirs, bytes, sizeof bytes)) > 0;)
        CHECK_EQUAL(write(theirs, bytes, (size_t)size), size);
    close(theirs);
    return NULL;
}

static void start_echo(void)
{
    pthread_t thread;

    CHECK_EQUAL(pthread_create(&thread, NULL, echo, NULL), 0);
}

CASE(with_32_shared_a_stream_arrives_whole_and_in_order)
{
    static char back[MIB];
    int fd = connected_pair(SOCK_NONBLOCK, &theirs);
    size_t sent = 0, received = 0;

    for (size_t i = 0; i < MIB; i++)
        plenty[i] = (char)random_below(256);
    start_echo();
    while (received < MIB) {
        short events = events_of(fd, (short)(POLLIN | (sent < MIB ? POLLOUT : 0)));
        long put = events & POLLOUT ? rm_sys_write(fd, plenty + sent, MIB - sent) : -EAGAIN;
        long got = events & POLLIN ? rm_sys_read(fd, back + received, MIB - received) : -EAGAIN;

        CHECK((put > 0 || put == -EAGAIN) && (got > 0 || !(events & POLLIN)));
        sent += put > 0 ? (size_t)put : 0;
        received += got > 0 ? (size_t)got : 0;
    }
    CHECK_EQUAL(memcmp(back, plenty, MIB), 0);
    CHECK_EQUAL(rm_sys_shutdown(fd, SHUT_WR), 0);
    CHECK_EQUAL(events_of(fd, POLLIN | POLLRDHUP), POLLIN | POLLRDHUP | POLLHUP);
    CHECK_EQUAL(rm_sys_read(fd, back, 1), 0);
}

CASE(recv_takes_flags_and_a_timeout)
{
    const struct timeval briefly = {0, BRIEFLY / 1000};
    int fd = connected_pair(0, &theirs);

    CHECK_EQUAL(rm_sys_recvfrom(fd, plenty, 9, MSG_DONTWAIT, NULL, NULL), -EAGAIN);
    CHECK_EQUAL(write(theirs, "abc", 3), 3);
    CHECK_EQUAL(rm_sys_recvfrom(fd, plenty, 9, MSG_PEEK, NULL, NULL), 3);
    CHECK_EQUAL(write(theirs, "def", 3), 3);
    /* Programs peek until a whole header has come. */
    while (rm_sys_recvfrom(fd, plenty, 9, MSG_PEEK, NULL, NULL) == 3)
        rm_wait_period();
    CHECK_TEXT(plenty, "abcdef");
    CHECK_EQUAL(write(theirs, "ghi", 3), 3);
    CHECK_EQUAL(rm_sys_recvfrom(fd, plenty, 8, MSG_PEEK | MSG_WAITALL, NULL, NULL), 8);
    CHECK_EQUAL(rm_sys_recvfrom(fd, plenty, 8, MSG_WAITALL, NULL, NULL), 8);
    CHECK_TEXT(plenty, "abcdefgh");
    EXPECT(fd, "i");
    CHECK_EQUAL(rm_sys_setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &briefly, sizeof briefly), 0);
    CHECK_EQUAL(rm_sys_read(fd, plenty, 9), -EAGAIN);
}

CASE(a_timed_out_accept_keeps_the_connection)
{
    int listener = our_socket(SOCK_STREAM, &address);
    socklen_t size = sizeof peer;

    CHECK_EQUAL(rm_sys_listen(listener, 1), 0);
    CHECK_EQUAL(HASTILY(rm_sys_accept(listener, NULL, NULL)), -ETIMEDOUT);
    theirs = connect_to(&address, SOCK_STREAM);
    CHECK_EQUAL(events_of(listener, POLLIN), POLLIN);
    while (rm_sys_dup(listener) >= 0) {
    }
    CHECK_EQUAL(rm_sys_accept(listener, NULL, NULL), -EMFILE);
    CHECK_EQUAL(rm_sys_close(9), 0);
    CHECK_EQUAL(rm_sys_accept(listener, &peer, &size), 9);
    CHECK_EQUAL(size, sizeof peer);
    CHECK_EQUAL(getsockname(theirs, (struct sockaddr *)&address, &size), 0);
    CHECK_EQUAL(peer.sin_port, address.sin_port);
}

CASE(a_connection_that_is_never_accepted_is_closed)
{
    note_resources();
    int listener = our_socket(SOCK_STREAM, &address);

    CHECK_EQUAL(rm_sys_listen(listener, 1), 0);
    close(connect_to(&address, SOCK_STREAM));
    CHECK_EQUAL(events_of(listener, POLLIN), POLLIN);
    CHECK_EQUAL(rm_sys_close(listener), 0);
    check_nothing_has_leaked();
}

static int error_of(int fd)
{
    int error = -1;

    CHECK_EQUAL(rm_sys_getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error}), 0);
    return error;
}

CASE(connect_reports_success_and_refusal)
{
    int blocking = (int)rm_sys_socket(AF_INET, SOCK_STREAM, 0);
    int refused = (int)rm_sys_socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    int taken = (int)rm_sys_socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);

    theirs = their_socket(SOCK_STREAM, &peer);
    CHECK_EQUAL(rm_sys_connect(blocking, &peer, sizeof peer), -ECONNREFUSED);
    CHECK_EQUAL(rm_sys_connect(refused, &peer, sizeof peer), -EINPROGRESS);
    CHECK_EQUAL(events_of(refused, POLLOUT), POLLOUT | POLLERR | POLLHUP);
    CHECK_EQUAL(error_of(refused), ECONNREFUSED);
    CHECK_EQUAL(listen(theirs, 1), 0);
    CHECK_EQUAL(rm_sys_connect(taken, &peer, sizeof peer), -EINPROGRESS);
    CHECK_EQUAL(events_of(taken, POLLOUT), POLLOUT);
    CHECK_EQUAL(error_of(taken), 0);
    CHECK_EQUAL(rm_sys_connect(taken, &peer, sizeof peer), 0);
    CHECK_EQUAL(rm_sys_connect(taken, &peer, sizeof peer), -EISCONN);
}

/* Linux leaves it unanswered, because the listener's queue is full. */
static int endless_connect(void)
{
    theirs = their_socket(SOCK_STREAM, &peer);
    CHECK_EQUAL(listen(theirs, 0), 0);
    connect_to(&peer, SOCK_STREAM);
    note_resources();
    int fd = (int)rm_sys_socket(AF_INET, SOCK_STREAM, 0);

    CHECK_EQUAL(HASTILY(rm_sys_connect(fd, &peer, sizeof peer)), -ETIMEDOUT);
    CHECK_EQUAL(rm_sys_connect(fd, &peer, sizeof peer), -EALREADY);
    return fd;
}

CASE(close_gives_up_connecting)
{
    CHECK_EQUAL(rm_sys_close(endless_connect()), 0);
    check_nothing_has_leaked();
}

CASE(a_program_that_is_still_connecting_exits_5)
{
    endless_connect();
    rm_sys_exit_group(5);
}

static void *exit_at_the_end(void *unused)
{
    _exit((int)read(theirs, plenty, 1));
}

CASE(the_peer_sees_a_close_while_the_program_sleeps)
{
    int fd = connected_pair(SOCK_NONBLOCK, &theirs);
    pthread_t thread;

    CHECK_EQUAL(pthread_create(&thread, NULL, exit_at_the_end, NULL), 0);
    CHECK_EQUAL(rm_sys_read(fd, plenty, 1), -EAGAIN);
    /* So that the sleep's first look at the rings is too early. */
    silent_looks = 1;
    CHECK_EQUAL(rm_sys_close(fd), 0);
    rm_sys_nanosleep(&(struct timespec){1000, 0}, NULL);
    CHECK(false);
}

CASE(a_failed_send_does_not_hide_the_peers_last_words)
{
    int fd = connected_pair(0, &theirs);

    CHECK_EQUAL(write(theirs, "bye", 3), 3);
    LIE(RM_OP_SEND, .result = -EPIPE);
    PUT(fd, "x");
    CHECK(events_of(fd, 0) & POLLERR);
    EXPECT(fd, "bye");
    CHECK_EQUAL(rm_sys_sendto(fd, "x", 1, MSG_NOSIGNAL, NULL, 0), -EPIPE);
}

CASE(with_32_shared_datagrams_keep_their_bounds_and_senders)
{
    int fd = our_socket(SOCK_DGRAM, &address);
    struct sockaddr_in sender;
    socklen_t size = sizeof sender;

    theirs = their_socket(SOCK_DGRAM, &peer);
    CHECK_EQUAL(connect(theirs, (struct sockaddr *)&address, sizeof address), 0);
    CHECK_EQUAL(rm_sys_sendto(fd, "one", 3, 0, &peer, sizeof peer), 3);
    CHECK_EQUAL(rm_sys_sendto(fd, "", 0, 0, &peer, sizeof peer), 0);
    CHECK_EQUAL(rm_sys_sendto(fd, "x", 1, 0, NULL, 0), -EDESTADDRREQ);
    CHECK_EQUAL(read(theirs, plenty, MIB), 3);
    CHECK_EQUAL(read(theirs, plenty, MIB), 0);
    CHECK_EQUAL(write(theirs, "first", 5) + write(theirs, "", 0) + write(theirs, "third", 5), 10);
    CHECK_EQUAL(rm_sys_recvfrom(fd, plenty, 2, MSG_PEEK | MSG_TRUNC, NULL, NULL), 5);
    CHECK_EQUAL(rm_sys_recvfrom(fd, plenty, 2, 0, &sender, &size), 2);
    CHECK_EQUAL(memcmp(&sender, &peer, size), 0);
    /* Programs often offer room for the largest that there can be. */
    CHECK_EQUAL(rm_sys_read(fd, plenty, 64 * KIB), 0);
    EXPECT(fd, "third");
}

CASE(with_32_shared_a_datagram_is_never_cut_short_unnoticed)
{
    int fd = our_socket(SOCK_DGRAM, &address);

    theirs = connect_to(&address, SOCK_DGRAM);
    CHECK_EQUAL(write(theirs, plenty, 30000) + write(theirs, plenty, 7000), 37000);
    CHECK_EQUAL(events_of(fd, POLLIN), POLLIN);
    CHECK_EQUAL(rm_sys_read(fd, plenty, MIB), -EMSGSIZE);
    CHECK_EQUAL(events_of(fd, POLLIN), POLLIN);
    CHECK_EQUAL(rm_sys_recvfrom(fd, plenty, MIB, MSG_DONTWAIT, NULL, NULL), 7000);
}

/* Leaves only small blocks. */
static void occupy_the_pool(void)
{
    void *block;

    while (EVENTUALLY((rm_dispatch_collect(), rm_pool_alloc(4 * KIB, &block))) == 0) {
    }
}

CASE(with_32_shared_a_small_datagram_needs_no_room_for_an_earlier_large_one)
{
    int fd = our_socket(SOCK_DGRAM, &address);

    theirs = connect_to(&address, SOCK_DGRAM);
    CHECK_EQUAL(write(theirs, plenty, 7000), 7000);
    CHECK_EQUAL(rm_sys_read(fd, plenty, MIB), 7000);
    occupy_the_pool();
    CHECK_EQUAL(write(theirs, "small", 5), 5);
    EXPECT(fd, "small");
}

CASE(a_pending_error_neither_doubles_a_datagram_nor_is_lost)
{
    int fd = our_socket(SOCK_DGRAM, &address);

    theirs = their_socket(SOCK_DGRAM, &peer);
    CHECK_EQUAL(rm_sys_connect(fd, &peer, sizeof peer), 0);
    CHECK_EQUAL(connect(theirs, (struct sockaddr *)&address, sizeof address), 0);
    CHECK_EQUAL(write(theirs, "one", 3) + write(theirs, "two", 3), 6);
    CHECK_EQUAL(events_of(fd, POLLIN), POLLIN);
    close(theirs);
    PUT(fd, "x");
    EXPECT(fd, "one");
    CHECK_EQUAL(rm_sys_read(fd, plenty, 9), -ECONNREFUSED);
    EXPECT(fd, "two");
}

static int count_of(int fd)
{
    int count = -1;

    CHECK_EQUAL(rm_sys_ioctl(fd, FIONREAD, &count), 0);
    return count;
}

CASE(a_blocking_socket_shows_all_that_linux_has)
{
    int fd = connected_pair(0, &theirs);

    for (int is_watched = 0; is_watched < 2; is_watched++) {
        if (is_watched)
            rm_sys_sched_yield();
        CHECK_EQUAL(write(theirs, plenty, 10000), 10000);
        CHECK_EQUAL(events_of(fd, POLLIN), POLLIN);
        CHECK_EQUAL(count_of(fd), 10000);
        CHECK_EQUAL(rm_sys_recvfrom(fd, plenty, MIB, MSG_PEEK, NULL, NULL), 10000);
        CHECK_EQUAL(rm_sys_read(fd, plenty, MIB), 10000);
        CHECK_EQUAL(rm_sys_recvfrom(fd, plenty, 1, MSG_DONTWAIT, NULL, NULL), -EAGAIN);
        CHECK_EQUAL(write(theirs, plenty, 9000), 9000);
        CHECK_EQUAL(rm_sys_read(fd, plenty, MIB), 9000);
    }
}

CASE(counting_input_does_not_wait_for_queued_writes)
{
    int fd = connected_pair(0, &theirs), reader;

    open_stalled_fifo("fifo", 0, &reader);
    CHECK_EQUAL(write(theirs, "abc", 3), 3);
    rm_set_timeout(5000 * MS);
    CHECK_EQUAL(count_of(fd), 3);
    drain(reader, PIPE_BUF + 1);
}

CASE(a_port_is_free_once_its_watched_socket_is_closed)
{
    int fd = our_socket(SOCK_DGRAM, &address), next = (int)rm_sys_socket(AF_INET, SOCK_DGRAM, 0);

    rm_sys_sched_yield();
    CHECK_EQUAL(rm_sys_close(fd), 0);
    CHECK_EQUAL(rm_sys_bind(next, &address, sizeof address), 0);
}

CASE(a_send_that_cannot_succeed_fails_at_once)
{
    int ends[2], fd = (int)rm_sys_socket(AF_INET, SOCK_STREAM, 0);

    CHECK_EQUAL(rm_sys_sendto(fd, "x", 1, MSG_NOSIGNAL, NULL, 0), -EPIPE);
    CHECK_EQUAL(events_of(fd, POLLOUT), POLLOUT | POLLHUP);
    fd = connected_pair(0, &theirs);
    CHECK_EQUAL(rm_sys_shutdown(fd, SHUT_WR), 0);
    CHECK_EQUAL(rm_sys_sendto(fd, "x", 1, MSG_NOSIGNAL, NULL, 0), -EPIPE);
    CHECK_EQUAL(rm_sys_socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    CHECK_EQUAL(rm_sys_close(ends[0]), 0);
    CHECK_EQUAL(rm_sys_sendto(ends[1], "x", 1, MSG_NOSIGNAL, NULL, 0), -EPIPE);
    CHECK_EQUAL(events_of(ends[1], POLLIN), POLLIN | POLLHUP);
    fd = (int)rm_sys_socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);
    CHECK_EQUAL(rm_sys_write(fd, "x", 1), -EDESTADDRREQ);
}

CASE(the_largest_datagram_survives_poll)
{
    int fd = our_socket(SOCK_DGRAM, &address);

    theirs = connect_to(&address, SOCK_DGRAM);
    for (size_t size = 30000; size < 64 * KIB; size += 35507) {
        CHECK_EQUAL(write(theirs, plenty, size), size);
        CHECK_EQUAL(events_of(fd, POLLIN), POLLIN);
        CHECK_EQUAL(rm_sys_read(fd, plenty, MIB), size);
    }
}

CASE(with_32_shared_a_dozen_connections_can_be_watched)
{
    struct pollfd watched[12];

    for (size_t i = 0; i < 12; i++)
        watched[i] = (struct pollfd){connected_pair(0, &theirs), POLLIN, 0};
    for (size_t i = 0; i < 6; i++)
        CHECK_EQUAL(rm_sys_recvfrom(watched[i].fd, plenty, MIB, MSG_DONTWAIT, NULL, NULL), -EAGAIN);
    CHECK_EQUAL(rm_sys_ppoll(watched, 12, &(struct timespec){0, 10 * BRIEFLY}, NULL), 0);
    start_echo();
    PUT(watched[11].fd, "ping");
    CHECK_EQUAL(rm_sys_ppoll(watched, 12, NULL, NULL), 1);
    EXPECT(watched[11].fd, "ping");
}

CASE(unix_sockets_serve_and_connect_by_path)
{
    struct sockaddr_un address = {AF_UNIX, "socket"}, peer;
    socklen_t size = sizeof peer;

    note_resources();
    int server = (int)rm_sys_socket(AF_UNIX, SOCK_STREAM, 0);
    int client = (int)rm_sys_socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);

    CHECK_EQUAL(rm_sys_connect(client, &address, sizeof address), -ENOENT);
    CHECK_EQUAL(rm_sys_read(client, plenty, 1), -EINVAL);
    CHECK_EQUAL(rm_sys_listen(server, 1), -EINVAL);
    CHECK_EQUAL(rm_sys_bind(server, &address, SUN_LEN(&address)), 0);
    CHECK_EQUAL(rm_sys_bind(server, &address, sizeof address), -EINVAL);
    CHECK_EQUAL(rm_sys_listen(server, 1), 0);
    CHECK_EQUAL(rm_sys_connect(client, &address, sizeof address), 0);
    CHECK_EQUAL(rm_sys_connect(client, &address, sizeof address), -EISCONN);
    CHECK_EQUAL(rm_sys_getpeername(client, &peer, &size), 0);
    CHECK_TEXT(peer.sun_path, "socket\0");
    int served = (int)rm_sys_accept(server, &peer, &size);

    CHECK_EQUAL(size, sizeof peer.sun_family);
    PUT(client, "question");
    EXPECT(served, "question");
    PUT(served, "answer");
    CHECK_EQUAL(rm_sys_close(served), 0);
    EXPECT(client, "answer");
    CHECK_EQUAL(EVENTUALLY(rm_sys_read(client, plenty, 1)), 0);
    CHECK_EQUAL(rm_sys_close(client) | rm_sys_close(server), 0);
    check_nothing_has_leaked();
}

CASE(shutdown_does_not_wait_for_a_peer_that_is_not_reading_and_loses_nothing)
{
    int theirs, fd = connected_pair(SOCK_NONBLOCK, &theirs);
    long sent = 0, count;

    linux_is_silent = true;
    while ((count = rm_sys_write(fd, plenty, MIB)) > 0)
        sent += count;
    CHECK_EQUAL(HASTILY(rm_sys_shutdown(fd, SHUT_WR)), 0);
    CHECK_EQUAL(rm_sys_sendto(fd, "x", 1, MSG_NOSIGNAL, NULL, 0), -EPIPE);
    linux_is_silent = false;
    while ((count = recv(theirs, plenty, MIB, MSG_DONTWAIT)) != 0) {
        sent -= count > 0 ? count : 0;
        rm_sys_sched_yield();
    }
    CHECK_EQUAL(sent, 0);
}

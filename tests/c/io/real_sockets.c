/* Every socket here is the test's own, on the loopback interface. */
#include <netinet/in.h>
#include <unistd.h>

#include "real.h"

static int bound(int type, struct rm_address *address)
{
    int fd = RUN(socket, RM_AF_INET, type, 0);

    *address = rm_ipv4(127, 0, 0, 1, 0);
    CHECK_EQUAL(RUN(bind, fd, address), 0);
    CHECK_EQUAL(RUN(getsockname, fd, address), 0);
    CHECK(address->ipv4.port && address->size == sizeof address->ipv4);
    if (type == RM_SOCK_STREAM)
        CHECK_EQUAL(RUN(listen, fd, 256), 0);
    return fd;
}

static void check_same(const struct rm_address *a, const struct rm_address *b)
{
    CHECK_EQUAL(a->size, b->size);
    CHECK_EQUAL(memcmp(&a->local, &b->local, a->size), 0);
}

static void connect_clients(const struct rm_address *address, int count)
{
    while (count--)
        CHECK_EQUAL(connect(socket(AF_INET, SOCK_STREAM, 0),
                            (const struct sockaddr *)&address->ipv4, address->size),
                    0);
}

CASE(tcp_carries_bytes_both_ways)
{
    struct rm_address address, peer, name;
    int listener = bound(RM_SOCK_STREAM, &address), results[2];
    int client = RUN(socket, RM_AF_INET, RM_SOCK_STREAM, 0);
    char *text = shared_text("ping pong"), *back = shared(16);

    PREPARE(0, accept, listener, &peer);
    PREPARE(1, connect, client, &address);
    gather(results, 2);
    CHECK_EQUAL(results[1], 0);
    CHECK_EQUAL(RUN(getsockname, client, &name), 0);
    check_same(&name, &peer);
    CHECK_EQUAL(RUN(getpeername, client, &name), 0);
    check_same(&name, &address);

    int server = results[0];

    CHECK_EQUAL(RUN(recv, server, back, 16, RM_MSG_DONTWAIT), -RM_EAGAIN);
    CHECK_EQUAL(RUN(send, client, text, 4, 0), 4);
    CHECK_EQUAL(RUN(recv, server, back, 2, RM_MSG_PEEK), 2);
    CHECK_EQUAL(RUN(recv, server, back, 16, 0), 4);
    CHECK_TEXT(back, "ping");
    CHECK_EQUAL(RUN(sendto, server, text + 5, 4, 0, NULL), 4);
    CHECK_EQUAL(RUN(shutdown, server, RM_SHUT_WR), 0);
    CHECK_EQUAL(RUN(recvfrom, client, back, 16, 0, &peer), 4);
    CHECK_TEXT(back, "pong");
    CHECK_EQUAL(peer.size, 0);
    CHECK_EQUAL(RUN(recv, client, back, 16, 0), 0);
    CHECK_EQUAL(RUN(send, server, text, 1, 0), -RM_EPIPE);
    check_nothing_is_held();
}

CASE(udp_carries_messages_with_their_addresses)
{
    struct rm_address here, there, sender;
    int from = bound(RM_SOCK_DGRAM, &here), to = bound(RM_SOCK_DGRAM, &there);
    char *text = shared_text("datagram"), *back = shared(16);
    struct rm_iovec out[] = {{text + 4, 4}, {text, 4}}, in[] = {{back + 3, 2}, {back, 3}};
    struct rm_msghdr sent = {&there, out, 2, 0}, received = {&sender, in, 2, 0};

    CHECK_EQUAL(RUN(sendto, from, text, 8, 0, &there), 8);
    CHECK_EQUAL(RUN(recvfrom, to, back, 16, 0, &sender), 8);
    CHECK_TEXT(back, "datagram");
    check_same(&sender, &here);

    sender.size = 0;
    CHECK_EQUAL(RUN(sendmsg, from, &sent, 0), 8);
    CHECK_EQUAL(RUN(recvmsg, to, &received, RM_MSG_TRUNC), -RM_EINVAL);
    CHECK_EQUAL(RUN(recvmsg, to, &received, 0), 5);
    CHECK_TEXT(back, "amdgr");
    CHECK_EQUAL(received.flags, RM_MSG_TRUNC);
    check_same(&sender, &here);

    CHECK_EQUAL(RUN(connect, from, &there), 0);
    sent.address = received.address = NULL;
    sent.iov_count = 1;
    CHECK_EQUAL(RUN(sendmsg, from, &sent, 0), 4);
    CHECK_EQUAL(RUN(recvmsg, to, &received, 0), 4);
    CHECK_EQUAL(received.flags, 0);
    there.size = sizeof there;
    CHECK_EQUAL(RUN(sendto, from, text, 8, 0, &there), -RM_EINVAL);
}

CASE(a_local_name_of_the_greatest_length_comes_back_whole)
{
    struct rm_address address = {110, .local = {RM_AF_UNIX, ""}}, name;
    int fd = RUN(socket, RM_AF_UNIX, RM_SOCK_DGRAM, 0);

    memset(address.local.path, 'n', 108);
    CHECK_EQUAL(RUN(bind, fd, &address), 0);
    CHECK_EQUAL(RUN(getsockname, fd, &name), 0);
    CHECK_EQUAL(strcmp(name.local.path, address.local.path), 0);
}

CASE(options_are_set_and_read)
{
    int fd = RUN(socket, RM_AF_INET, RM_SOCK_STREAM, 0), on = 1, values[2] = {-1, -1};

    CHECK_EQUAL(RUN(getsockopt, fd, RM_IPPROTO_TCP, RM_TCP_NODELAY, values, sizeof values), 4);
    CHECK(values[0] == 0 && values[1] == -1);
    CHECK_EQUAL(RUN(setsockopt, fd, RM_IPPROTO_TCP, RM_TCP_NODELAY, &on, sizeof on), 0);
    CHECK_EQUAL(RUN(getsockopt, fd, RM_IPPROTO_TCP, RM_TCP_NODELAY, values, sizeof on), 4);
    CHECK_EQUAL(values[0], 1);
    CHECK_EQUAL(RUN(setsockopt, fd, RM_SOL_SOCKET, RM_SO_SNDBUF, &on, MIB), -RM_EINVAL);
    CHECK_EQUAL(RUN(getsockopt, 999, RM_SOL_SOCKET, RM_SO_TYPE, values, sizeof on), -RM_EBADF);
}

CASE(multishot_accept_outlasts_a_flood_and_keeps_its_bound)
{
    const int most = RM_CQ_ENTRIES + 10;
    struct rm_address address;
    int listener = bound(RM_SOCK_STREAM, &address);

    PREPARE(3, multishot_accept, listener, most);
    rm_submit();
    connect_clients(&address, most + 1);
    for (int i = 1; i <= most; i++) {
        struct rm_outcome outcome = next_outcome();

        CHECK(outcome.user_data == 3 && outcome.more == (i < most));
        CHECK_EQUAL(close(outcome.result), 0);
    }
    check_quiet();
    CHECK(RUN(accept, listener, NULL) >= 0);
    check_nothing_is_held();
}

CASE(multishot_accept_ends_when_it_is_cancelled)
{
    struct rm_address address;
    int listener = bound(RM_SOCK_STREAM, &address);

    PREPARE(3, multishot_accept, listener, UINT32_MAX);
    connect_clients(&address, 1);
    CHECK(next_outcome().more);
    CHECK_EQUAL(rm_cancel(3), 1);

    struct rm_outcome last = next_outcome();

    CHECK(last.result == -RM_ECANCELED && !last.more);
    CHECK_EQUAL(RUN(multishot_accept, listener, 0), -RM_EINVAL);
    check_nothing_is_held();
}

/*
 * Says what each of a row of calls on the loopback gives, which must be what Linux's give. With
 * arguments, it then serves an echo on the first port, and tries the one at an address and a port.
 */
#define _GNU_SOURCE // NOLINT
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define SAY(call) say(#call, (long)(call))
#define BULK      (300L * 1024)

static char bytes[8192];

static long say(const char *call, long result)
{
    printf("call %.60s = %ld\n", call, result < 0 ? -errno : result);
    return result;
}

static struct sockaddr_in at(const char *host, long port)
{
    return (struct sockaddr_in){AF_INET, htons((uint16_t)port), {inet_addr(host)}, {0}};
}

static int join(int fd, struct sockaddr_in to)
{
    return connect(fd, (struct sockaddr *)&to, sizeof to);
}

static int bound(int type, struct sockaddr_in *address)
{
    int fd = socket(AF_INET, type, 0);
    socklen_t size = sizeof *address;

    if (bind(fd, (struct sockaddr *)address, size) != 0)
        return -1;
    getsockname(fd, (struct sockaddr *)address, &size);
    return fd;
}

static int events_after(int fd, int awaited)
{
    struct pollfd watched = {fd, (short)awaited, 0};

    poll(&watched, 1, awaited ? 5000 : 0);
    watched.events = POLLIN | POLLOUT | POLLRDHUP;
    poll(&watched, 1, 0);
    return watched.revents;
}

static int option(int fd, int level, int name)
{
    int value = -1;

    return getsockopt(fd, level, name, &value, &(socklen_t){sizeof value}) ?: value;
}

static int waiting(int fd)
{
    int count = -1;

    return ioctl(fd, FIONREAD, &count) ?: count;
}

static void try_datagrams(void)
{
    struct sockaddr_in address = at("127.0.0.1", 0), from, own;
    int server = bound(SOCK_DGRAM, &address), client = socket(AF_INET, SOCK_DGRAM, 0);
    socklen_t size = sizeof from;
    struct msghdr message = {.msg_iov = &(struct iovec){bytes, 2}, .msg_iovlen = 1};

    SAY(bound(SOCK_DGRAM, &address));
    SAY(recv(server, bytes, 1, MSG_DONTWAIT));
    SAY(write(client, "x", 1));
    SAY(listen(server, 1));
    SAY(join(client, address));
    SAY(write(client, "first", 5) + write(client, "", 0) + write(client, bytes, 5000));
    SAY(write(client, "last", 4));
    SAY(events_after(server, POLLIN));
    SAY(waiting(server));
    SAY(recvfrom(server, bytes, 2, MSG_PEEK | MSG_TRUNC, (struct sockaddr *)&from, &size));
    SAY(getsockname(client, (struct sockaddr *)&own, &size) + (memcmp(&own, &from, size) != 0));
    SAY(recvmsg(server, &message, 0) * 100 + message.msg_flags);
    SAY(read(server, bytes, sizeof bytes));
    SAY(read(server, bytes, sizeof bytes));
    SAY(read(server, bytes, sizeof bytes) + (memcmp(bytes, "last", 4) != 0));
    SAY(setsockopt(server, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, 20000},
                   sizeof(struct timeval)));
    SAY(read(server, bytes, 1));
    close(server);
    close(client);
}

static void try_endings(int listener, struct sockaddr_in address)
{
    int client = socket(AF_INET, SOCK_STREAM, 0), served;

    SAY(join(client, address));
    served = accept(listener, NULL, NULL);
    SAY(write(client, "unread", 6));
    SAY(events_after(served, POLLIN));
    close(served);
    SAY(events_after(client, POLLIN));
    SAY(read(client, bytes, 1));
    SAY(read(client, bytes, 1));
    SAY(send(client, "x", 1, MSG_NOSIGNAL));
    close(client);
    close(listener);
    client = socket(AF_INET, SOCK_STREAM, 0);
    SAY(join(client, address));
    close(client);
    client = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    SAY(join(client, address));
    SAY(events_after(client, POLLOUT));
    SAY(option(client, SOL_SOCKET, SO_ERROR));
    SAY(option(client, SOL_SOCKET, SO_ERROR));
    close(client);
}

static void try_streams(void)
{
    struct sockaddr_in address = at("127.0.0.1", 0), peer, own;
    int listener = bound(SOCK_STREAM, &address), client = socket(AF_INET, SOCK_STREAM, 0);
    int epoll = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN | EPOLLET};
    socklen_t size = sizeof peer;
    struct stat status;

    SAY(fstat(client, &status) ?: S_ISSOCK(status.st_mode));
    SAY(events_after(client, 0));
    SAY(read(client, bytes, 1));
    SAY(shutdown(client, SHUT_WR));
    SAY(getpeername(client, (struct sockaddr *)&peer, &size));
    SAY(accept(listener, NULL, NULL));
    SAY(setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)));
    SAY(listen(listener, 4) + option(listener, SOL_SOCKET, SO_ACCEPTCONN));
    SAY(events_after(listener, 0));
    close(client);
    client = socket(AF_INET, SOCK_STREAM, 0);
    SAY(join(client, address));
    SAY(join(client, address));
    SAY(events_after(listener, POLLIN));
    int served = accept4(listener, (struct sockaddr *)&peer, &size, SOCK_NONBLOCK);

    SAY(getsockname(client, (struct sockaddr *)&own, &size) + (memcmp(&own, &peer, size) != 0));
    SAY(option(served, IPPROTO_TCP, TCP_NODELAY) + option(served, SOL_SOCKET, SO_TYPE));
    SAY(read(served, bytes, 1));
    SAY(epoll_ctl(epoll, EPOLL_CTL_ADD, served, &event) + epoll_wait(epoll, &event, 1, 0));
    SAY(write(client, "hello", 5));
    SAY(epoll_wait(epoll, &event, 1, 5000));
    SAY(epoll_wait(epoll, &event, 1, 0));
    SAY(waiting(served));
    SAY(recv(served, bytes, 2, MSG_PEEK) + read(served, bytes, 3) + (memcmp(bytes, "hel", 3) != 0));
    SAY(shutdown(client, SHUT_WR));
    SAY(write(client, "x", 1));
    SAY(events_after(served, POLLRDHUP));
    SAY(read(served, bytes, 9) * 10 + read(served, bytes, 9));
    SAY(write(served, "bye", 3) + close(served));
    SAY(recv(client, bytes, 9, MSG_WAITALL));
    SAY(events_after(client, POLLIN));
    close(client);
    close(epoll);
    try_endings(listener, address);
}

/* A reply outlasts its sender's close, though the program then opens all the sockets that it can.
 */
static void try_last_words(void)
{
    static char reply[44000];
    struct sockaddr_in address = at("127.0.0.1", 0);
    int listener = bound(SOCK_STREAM, &address), client = socket(AF_INET, SOCK_STREAM, 0);
    int others[24];

    SAY(listen(listener, 1) + join(client, address) + shutdown(client, SHUT_WR));
    int served = accept(listener, NULL, NULL);

    SAY(read(served, bytes, 1));
    SAY(write(served, reply, sizeof reply) + close(served));
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        others[i] = socket(AF_INET, SOCK_STREAM, 0);
    SAY(recv(client, reply, sizeof reply, MSG_WAITALL));
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        close(others[i]);
    close(client);
    close(listener);
}

/* A call that never has to wait must still bring in what has come. */
static void try_peeking(void)
{
    struct sockaddr_in address = at("127.0.0.1", 0);
    int listener = bound(SOCK_STREAM, &address), client = socket(AF_INET, SOCK_STREAM, 0);
    long seen = 0;

    SAY(listen(listener, 1) + join(client, address) + write(client, "a", 1));
    int served = accept(listener, NULL, NULL);

    SAY(recv(served, bytes, 2, MSG_PEEK) + write(client, "b", 1));
    for (time_t end = time(NULL) + 3; seen < 2 && time(NULL) < end;)
        seen = recv(served, bytes, 2, MSG_PEEK);
    SAY(seen);
    close(served);
    close(client);
    close(listener);
}

static void *serve_echo(void *listener)
{
    static char passing[3000];

    for (int fd; (fd = accept((int)(intptr_t)listener, NULL, NULL)) >= 0; close(fd))
        for (ssize_t size; (size = read(fd, passing, sizeof passing)) > 0;)
            send(fd, passing, (size_t)size, MSG_NOSIGNAL);
    return NULL;
}

static struct sockaddr_in start_echo(struct sockaddr_in address)
{
    int listener = bound(SOCK_STREAM, &address);
    pthread_t thread;

    listen(listener, 8);
    pthread_create(&thread, NULL, serve_echo, (void *)(intptr_t)listener);
    return address;
}

/* Returns how many bytes have come back in their order. */
static long bounce(struct sockaddr_in echo, long total)
{
    struct pollfd link = {.fd = socket(AF_INET, SOCK_STREAM, 0)};
    long sent = 0, back = 0, size = join(link.fd, echo) == 0;

    while (size > 0 && back < total) {
        link.events = (short)(POLLIN | (sent < total ? POLLOUT : 0));
        size = poll(&link, 1, 20000);
        for (long i = 0; i < (long)sizeof bytes; i++)
            bytes[i] = (char)((sent + i) % 251);
        if (link.revents & POLLOUT)
            sent += send(link.fd, bytes, total - sent < 8192 ? total - sent : 8192, MSG_DONTWAIT);
        if (link.revents & POLLIN && (size = read(link.fd, bytes, sizeof bytes)) > 0)
            for (long i = 0; i < size && bytes[i] == (char)(back % 251); i++)
                back++;
    }
    close(link.fd);
    return back;
}

int main(int argc, char **argv)
{
    struct sockaddr_in echo, foreign = at("192.0.2.1", 0);
    long whole = 0;

    (void)signal(SIGPIPE, SIG_IGN);
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    SAY(bound(SOCK_STREAM, &foreign));
    try_datagrams();
    try_streams();
    try_last_words();
    try_peeking();
    echo = start_echo(at("127.0.0.1", 0));
    SAY(bounce(echo, BULK));
    /* More than it has room for at once, or its heap could hold. */
    for (int i = 0; i < 60; i++)
        whole += bounce(echo, 100);
    SAY(whole);
    if (argc < 4)
        return 0;
    start_echo(at("0.0.0.0", strtol(argv[1], NULL, 10)));
    whole = bounce(at(argv[2], strtol(argv[3], NULL, 10)), BULK);
    echo = at("0.0.0.0", 22);
    printf("sockets: back=%ld others_port=%d\n", whole, bound(SOCK_STREAM, &echo) < 0 ? errno : 0);
    pause();
}

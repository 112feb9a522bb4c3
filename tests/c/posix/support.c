#include <limits.h>

#include "../../../sdk/posix/layer/syscalls/process.h"
#include "layer.h"

char plenty[MIB];
unsigned step;

/* On the board, sdk/posix/board/start.c does this. */
__attribute__((constructor)) static void start_layer(void)
{
    process_start();
}

static int good(long result)
{
    CHECK_EQUAL(result < 0 ? result : 0, 0);
    return (int)result;
}

int open_file(const char *path, int flags)
{
    return good(rm_sys_openat(AT_FDCWD, path, flags, 0600));
}

off_t size_of(const char *path)
{
    struct stat status;

    good(stat(path, &status));
    return status.st_size;
}

int open_fifo(const char *path, int flags, int *theirs)
{
    good(mkfifo(path, 0600));
    *theirs = good(open(path, O_RDWR));
    good(fcntl(*theirs, F_SETPIPE_SZ, PIPE_BUF));
    return open_file(path, flags);
}

int open_stalled_fifo(const char *path, int flags, int *theirs)
{
    int fd = open_fifo(path, O_WRONLY | flags, theirs);

    CHECK_EQUAL(write(*theirs, plenty, PIPE_BUF), PIPE_BUF);
    CHECK_EQUAL(EVENTUALLY(rm_sys_write(fd, "!", 1)), 1);
    return fd;
}

void drain(int theirs, size_t size)
{
    static char ignored[MIB];

    while (size)
        size -= (size_t)good(read(theirs, ignored, size));
}

static socklen_t loopback(struct sockaddr_in *address)
{
    *address = (struct sockaddr_in){AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    return sizeof *address;
}

int our_socket(int type, struct sockaddr_in *address)
{
    int fd = good(rm_sys_socket(AF_INET, type, 0));
    socklen_t size = loopback(address);

    good(rm_sys_bind(fd, address, size));
    good(rm_sys_getsockname(fd, address, &size));
    return fd;
}

int their_socket(int type, struct sockaddr_in *address)
{
    int theirs = good(socket(AF_INET, type, 0));
    socklen_t size = loopback(address);

    good(bind(theirs, (struct sockaddr *)address, size));
    good(getsockname(theirs, (struct sockaddr *)address, &size));
    return theirs;
}

int connect_to(const struct sockaddr_in *address, int type)
{
    int theirs = good(socket(AF_INET, type, 0));

    good(connect(theirs, (const struct sockaddr *)address, sizeof *address));
    return theirs;
}

int connected_pair(int flags, int *theirs)
{
    struct sockaddr_in address;
    int listener = our_socket(SOCK_STREAM, &address);

    good(rm_sys_listen(listener, 1));
    *theirs = connect_to(&address, SOCK_STREAM);
    int fd = good(rm_sys_accept4(listener, NULL, NULL, flags));

    good(rm_sys_close(listener));
    return fd;
}

short events_of(int fd, short events)
{
    struct pollfd watched = {fd, events, 0};

    CHECK_EQUAL(rm_sys_ppoll(&watched, 1, NULL, NULL), 1);
    return watched.revents;
}

void start_ticks(void (*handler)(int), unsigned long flags)
{
    struct timeval tick = {0, 5000};

    good(rm_sys_rt_sigaction(SIGALRM, &(struct signal_action){handler, .flags = flags}, NULL));
    good(rm_sys_setitimer(ITIMER_REAL, &(struct itimerval){tick, tick}, NULL));
}

void stop_ticks(void)
{
    good(rm_sys_setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL));
}

long as_result(long value)
{
    return value < 0 ? -errno : value;
}

long agree(long ours, long theirs, const char *call)
{
    if (ours != theirs)
        (void)fprintf(stderr, "step %u: %s\n", step, call);
    CHECK_EQUAL(ours, theirs);
    return ours;
}

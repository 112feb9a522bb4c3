/* Threads that use one descriptor at once, close it under each other, or stall on it. */
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "../expect.h"

#define THREADS 3
#define RECORD  10000
#define RECORDS 4

static int file, ends[2];
static char plenty[1 << 17];
static _Atomic int tally, torn;
static _Atomic bool is_over;

typedef void *thread_function(void *);

static pthread_t start(thread_function *function, long argument)
{
    pthread_t thread;

    EXPECT(pthread_create(&thread, NULL, function, (void *)argument) == 0);
    return thread;
}

static long finish(pthread_t thread)
{
    void *result;

    pthread_join(thread, &result);
    return (long)result;
}

/* It lasts until the other threads are waiting. */
static void pause_briefly(void)
{
    usleep(30000);
}

static void run_together(thread_function *function)
{
    pthread_t threads[THREADS];

    tally = torn = 0;
    for (long i = 0; i < THREADS; i++)
        threads[i] = start(function, i);
    for (long i = 0; i < THREADS; i++)
        finish(threads[i]);
}

static char *buffer_of(void *index)
{
    return plenty + (long)index * RECORD;
}

static void count_record(const char *record)
{
    torn += memcmp(record, record + 1, RECORD - 1) != 0;
    tally += record[0];
}

static void *write_records(void *index)
{
    for (long i = 1; i <= RECORDS; i++) {
        memset(buffer_of(index), (int)((long)index * RECORDS + i), RECORD);
        torn += write(file, buffer_of(index), RECORD) != RECORD;
    }
    return NULL;
}

static void *read_records(void *index)
{
    while (read(file, buffer_of(index), RECORD) == RECORD)
        count_record(buffer_of(index));
    return NULL;
}

static void *read_own_third(void *index)
{
    for (long i = RECORDS; i--;)
        if (pread(file, buffer_of(index), RECORD, (i * THREADS + (long)index) * RECORD) == RECORD)
            count_record(buffer_of(index));
    return NULL;
}

/* A record is larger than a request, and each has a number of its own. */
static void one_position(void)
{
    const int sum = THREADS * RECORDS * (THREADS * RECORDS + 1) / 2;

    file = open("/tmp/records", O_RDWR | O_CREAT | O_TRUNC, 0600);
    run_together(write_records);
    EXPECT(!torn && lseek(file, 0, SEEK_CUR) == (off_t)THREADS * RECORDS * RECORD);
    EXPECT(lseek(file, 0, SEEK_SET) == 0);
    run_together(read_records);
    EXPECT(!torn && tally == sum);
    run_together(read_own_third);
    EXPECT(!torn && tally == sum);
}

static void *write_endlessly(void *unused)
{
    int fd = open("/tmp/endless", O_WRONLY | O_CREAT, 0600);

    while (!is_over)
        pwrite(fd, plenty, sizeof plenty, 0);
    close(fd);
    return unused;
}

static void a_busy_writer(void)
{
    pthread_t writer = start(write_endlessly, 0);
    char byte = 0;

    pause_briefly();
    EXPECT(access("/tmp/endless", F_OK) == 0);
    EXPECT(pread(file, &byte, 1, 0) == 1 && byte);
    EXPECT(fsync(file) == 0);
    is_over = true;
    finish(writer);
}

static void *read_some(void *size)
{
    char bytes[64];
    long count = read(ends[0], bytes, (size_t)size);

    return (void *)(count < 0 ? -errno : count);
}

static void *fill(void *unused)
{
    while (send(ends[1], plenty, sizeof plenty, MSG_NOSIGNAL) > 0) {
    }
    return (void *)(long)errno;
}

static void *overfill_pipe(void *unused)
{
    return (void *)write(ends[1], plenty, sizeof plenty);
}

static void two_readers(void)
{
    EXPECT(pipe(ends) == 0 && write(ends[1], plenty, 60) == 60);
    pthread_t first = start(read_some, 20), second = start(read_some, 50);
    long taken = finish(first);

    taken += finish(second);
    EXPECT(taken == 60);

    first = start(read_some, 1);
    pause_briefly();
    EXPECT(close(ends[0]) == 0 && finish(first) == -EBADF && close(ends[1]) == 0);
}

static void a_stalled_pipe(void)
{
    EXPECT(pipe(ends) == 0);
    pthread_t writer = start(overfill_pipe, 0);
    struct stat status;
    long total = 0;

    pause_briefly();
    int other = open("/tmp/other", O_RDWR | O_CREAT, 0600);

    EXPECT(write(other, "x", 1) == 1 && fstat(other, &status) == 0 && status.st_size == 1);
    EXPECT(close(other) == 0 && close(ends[1]) == 0);
    for (long count; (count = read(ends[0], plenty, sizeof plenty)) > 0;)
        total += count;
    EXPECT(total == sizeof plenty && finish(writer) == total && close(ends[0]) == 0);
}

static void a_stalled_socket(void)
{
    long count;

    EXPECT(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    EXPECT(setsockopt(ends[1], SOL_SOCKET, SO_SNDBUF, &(int){4096}, sizeof(int)) == 0);
    pthread_t writer = start(fill, 0);

    pause_briefly();
    EXPECT(shutdown(ends[1], SHUT_WR) == 0 && finish(writer) == EPIPE);
    while ((count = read(ends[0], plenty, sizeof plenty)) > 0) {
    }
    EXPECT(count == 0 && close(ends[0]) == 0 && close(ends[1]) == 0);

    EXPECT(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    pthread_t reader = start(read_some, 1);

    pause_briefly();
    EXPECT(shutdown(ends[0], SHUT_RDWR) == 0 && finish(reader) == 0);
}

static void *await_event(void *epoll)
{
    struct epoll_event event;

    return (void *)(long)(epoll_wait((int)(long)epoll, &event, 1, -1) == 1 ? event.data.fd : -1);
}

static int watch(int epoll, int fd)
{
    return epoll_ctl(epoll, EPOLL_CTL_ADD, fd,
                     &(struct epoll_event){EPOLLIN | EPOLLET, {.fd = fd}});
}

static void wake_ups(void)
{
    int epoll = epoll_create1(0), bell = eventfd(0, 0), timer = timerfd_create(CLOCK_MONOTONIC, 0);
    pthread_t waiter = start(await_event, epoll);

    pause_briefly();
    EXPECT(watch(epoll, bell) == 0 && watch(epoll, timer) == 0);
    EXPECT(eventfd_write(bell, 1) == 0 && finish(waiter) == bell);

    waiter = start(await_event, epoll);
    pause_briefly();
    int64_t since = now(CLOCK_MONOTONIC);

    EXPECT(timerfd_settime(timer, 0, &(struct itimerspec){.it_value = {0, 20 * MS}}, NULL) == 0);
    EXPECT(finish(waiter) == timer && now(CLOCK_MONOTONIC) - since >= 20 * MS);
}

int main(void)
{
    RUN(one_position);
    RUN(a_busy_writer);
    RUN(two_readers);
    RUN(a_stalled_pipe);
    RUN(a_stalled_socket);
    RUN(wake_ups);
    puts("finished");
    return 0;
}

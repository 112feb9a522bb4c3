/* Message queues, named semaphores and shared memory objects and aio, with `threads: 2`. */
#include <aio.h>
#include <fcntl.h>
#include <mqueue.h>
#include <poll.h>
#include <pthread.h>
#include <ringmaster/posix.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../expect.h"

#define PAGE   4096L
#define CREATE (O_CREAT | O_EXCL | O_RDWR)
/* The heap has room for one object of this size, and not for two. */
#define LARGE   (400 * 1024L)
#define REPEATS 4

static mqd_t queue;
static sem_t done;
static volatile sig_atomic_t signals;

static mqd_t create_queue(long messages, long size)
{
    mqd_t created =
        mq_open("/q", CREATE, 0600, &(struct mq_attr){.mq_maxmsg = messages, .mq_msgsize = size});

    if (created >= 0)
        mq_unlink("/q");
    return created;
}

static char receive(void)
{
    char letter = '?';

    EXPECT(mq_receive(queue, &letter, 1, NULL) == 1);
    return letter;
}

static void messages_come_by_priority(void)
{
    static const unsigned priorities[] = {1, 5, 1, 3, 5};
    struct pollfd watched = {queue = create_queue(5, 1), POLLIN | POLLOUT, 0};
    struct timespec past = {0};

    EXPECT(poll(&watched, 1, 0) == 1 && watched.revents == POLLOUT);
    EXPECT_ERROR(mq_send(queue, "ab", 2, 0), EMSGSIZE);
    for (int i = 0; i < 5; i++)
        EXPECT(mq_send(queue, &"abcde"[i], 1, priorities[i]) == 0);
    EXPECT(poll(&watched, 1, 0) == 1 && watched.revents == POLLIN);
    EXPECT_ERROR(mq_timedsend(queue, "f", 1, 0, &past), ETIMEDOUT);
    for (const char *letter = "bedac"; *letter; letter++)
        EXPECT(receive() == *letter);
    EXPECT(mq_setattr(queue, &(struct mq_attr){.mq_flags = O_NONBLOCK}, NULL) == 0);
    EXPECT_ERROR(mq_receive(queue, &(char){0}, 1, NULL), EAGAIN);
    mq_close(queue);
}

static void *send_alphabet(void *unused)
{
    usleep(5000);
    for (int letter = 'a'; letter <= 'z'; letter++)
        EXPECT(mq_send(queue, &(char){(char)letter}, 1, 0) == 0);
    return unused;
}

static void count_signal(int signal)
{
    signals += signal == SIGALRM || signal == SIGUSR1;
}

static void threads_wait_for_each_other(void)
{
    struct epoll_event event = {.events = EPOLLIN | EPOLLET};
    int epoll = epoll_create1(0);
    pthread_t thread;

    queue = create_queue(2, 1);
    EXPECT(epoll_ctl(epoll, EPOLL_CTL_ADD, queue, &event) == 0);
    EXPECT(pthread_create(&thread, NULL, send_alphabet, NULL) == 0);
    EXPECT(epoll_wait(epoll, &event, 1, 1000) == 1);
    for (int letter = 'a'; letter <= 'z'; letter++)
        EXPECT(receive() == letter);
    pthread_join(thread, NULL);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = count_signal}, NULL);
    ualarm(1000, 0);
    EXPECT_ERROR(mq_receive(queue, &(char){0}, 1, NULL), EINTR);
    close(epoll);
    mq_close(queue);
}

static void post(union sigval value)
{
    sem_post(value.sival_ptr);
}

static void a_first_message_is_announced_once(void)
{
    struct sigevent by_signal = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1};
    struct sigevent by_thread = {.sigev_notify = SIGEV_THREAD, .sigev_value.sival_ptr = &done};

    by_thread.sigev_notify_function = post;
    queue = create_queue(2, 1);
    signals = 0;
    (void)signal(SIGUSR1, count_signal);
    EXPECT(mq_notify(queue, &by_signal) == 0);
    EXPECT_ERROR(mq_notify(queue, &by_thread), EBUSY);
    for (int i = 0; i < 2; i++)
        EXPECT(mq_send(queue, "a", 1, 0) == 0 && receive() == 'a' && signals == 1);
    /* There are more of these than `threads`, so each thread must end. */
    for (int i = 0; i < REPEATS; i++) {
        EXPECT(mq_notify(queue, &by_thread) == 0 && mq_notify(queue, NULL) == 0);
        EXPECT(mq_notify(queue, &by_thread) == 0 && mq_send(queue, "a", 1, 0) == 0);
        EXPECT(sem_wait(&done) == 0 && receive() == 'a');
        usleep(5000);
        EXPECT_ERROR(sem_trywait(&done), EAGAIN);
    }
    mq_close(queue);
}

static void a_semaphore_lasts_as_long_as_its_name(void)
{
    sem_t *first = sem_open("/s", O_CREAT, 0600, 1), *second;

    EXPECT(first != SEM_FAILED && sem_open("/s", 0) == first);
    EXPECT(sem_open("/s", O_CREAT | O_EXCL, 0600, 0) == SEM_FAILED && errno == EEXIST);
    EXPECT(sem_close(first) == 0 && sem_close(first) == 0);
    EXPECT_ERROR(sem_close(first), EINVAL);
    first = sem_open("/s", 0);
    EXPECT(sem_unlink("/s") == 0 && sem_open("/s", 0) == SEM_FAILED && errno == ENOENT);
    EXPECT((second = sem_open("/s", O_CREAT, 0600, 0)) != first);
    EXPECT(sem_trywait(first) == 0 && sem_trywait(second) == -1);
}

static char *map(int fd, long size, int kind)
{
    return mmap(NULL, (size_t)size, PROT_READ | PROT_WRITE, kind, fd, 0);
}

static void mappings_share_an_object(void)
{
    int fd = shm_open("/m", CREATE, 0600), reader = shm_open("/m", O_RDONLY, 0);
    struct stat status;

    EXPECT(write(fd, "ab", 2) == 2 && ftruncate(fd, PAGE) == 0);
    EXPECT(fstat(reader, &status) == 0 && status.st_size == PAGE && S_ISREG(status.st_mode));
    EXPECT_ERROR(map(reader, PAGE, MAP_SHARED), EACCES);
    EXPECT_ERROR(ftruncate(reader, 0), EINVAL);
    char *one = map(fd, PAGE, MAP_SHARED), *other = map(fd, PAGE, MAP_SHARED);
    char *copy = map(fd, PAGE, MAP_PRIVATE), bytes[2];

    one[0] = 'c';
    EXPECT(strcmp(other, "cb") == 0 && strcmp(copy, "ab") == 0);
    EXPECT(read(reader, bytes, 2) == 2 && bytes[0] == 'c');
    EXPECT_ERROR(ftruncate(fd, 2 * PAGE), EBUSY);
    EXPECT(shm_unlink("/m") == 0 && close(fd) == 0 && close(reader) == 0);
    EXPECT(munmap(one, PAGE) == 0 && other[0] == 'c' && munmap(other, PAGE) == 0);
}

static void memory_is_given_back(void)
{
    for (int i = 0; i < REPEATS; i++) {
        int fd = shm_open("/m", CREATE, 0600);

        EXPECT(ftruncate(fd, LARGE) == 0);
        char *pages = map(fd, LARGE, MAP_SHARED);

        EXPECT(shm_unlink("/m") == 0 && close(fd) == 0);
        EXPECT_ERROR(create_queue(1, LARGE), ENOSPC);
        EXPECT(munmap(pages, PAGE) == 0 && munmap(pages + PAGE, LARGE - PAGE) == 0);
        EXPECT(mq_close(create_queue(1, LARGE)) == 0);
    }
}

static void asynchronous_io(void)
{
    char back[3] = "";
    struct aiocb request = {.aio_fildes = fileno(tmpfile()), .aio_buf = "abc", .aio_nbytes = 3};
    siginfo_t information = {0};
    sigset_t awaited;

    sigemptyset(&awaited);
    sigaddset(&awaited, SIGUSR2);
    sigprocmask(SIG_BLOCK, &awaited, NULL);
    request.aio_sigevent = (struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR2};
    EXPECT(aio_write(&request) == 0 && sigwaitinfo(&awaited, &information) == SIGUSR2);
    EXPECT(information.si_code == SI_ASYNCIO && aio_return(&request) == 3);
    request.aio_sigevent.sigev_notify = SIGEV_NONE;
    request.aio_buf = back;
    request.aio_offset = 1;
    EXPECT(aio_read(&request) == 0 && aio_suspend(&(const struct aiocb *){&request}, 1, NULL) == 0);
    EXPECT(aio_return(&request) == 2 && strcmp(back, "bc") == 0);
}

int main(void)
{
    static char buffer[2048];

    /* Linux has not booted, so any call that asked it would fail. */
    (void)setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    rm_set_timeout(100 * MS);
    sem_init(&done, 0, 0);
    RUN(messages_come_by_priority);
    RUN(threads_wait_for_each_other);
    RUN(a_first_message_is_announced_once);
    RUN(a_semaphore_lasts_as_long_as_its_name);
    RUN(mappings_share_an_object);
    RUN(memory_is_given_back);
    rm_set_timeout(RM_NO_TIMEOUT);
    RUN(asynchronous_io);
    return 0;
}

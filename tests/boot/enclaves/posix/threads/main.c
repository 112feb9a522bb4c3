/* Pthreads, with `threads: 4`. None of it needs Linux, but for the last part. */
#define _GNU_SOURCE 1
#include <fenv.h>
#include <pthread.h>
#include <ringmaster.h>
#include <ringmaster/posix.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <threads.h>
#include <unistd.h>

#include "../expect.h"

#define THREADS 4

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static sem_t semaphore;
static atomic_int stage;
static char order[16];
static atomic_int order_length;

static void note(char letter)
{
    order[order_length++] = letter;
}

static bool order_was(const char *expected)
{
    order[order_length] = '\0';
    order_length = 0;
    stage = 0;
    return strcmp(order, expected) == 0;
}

static void set_priority(int priority)
{
    struct sched_param parameter = {.sched_priority = priority};

    EXPECT(!pthread_setschedparam(pthread_self(), priority ? SCHED_FIFO : SCHED_OTHER, &parameter));
}

static pthread_t spawn(void *(*function)(void *), long argument, int priority)
{
    pthread_attr_t attributes;
    pthread_t thread = NULL;

    pthread_attr_init(&attributes);
    pthread_attr_setinheritsched(&attributes, PTHREAD_EXPLICIT_SCHED);
    pthread_attr_setschedpolicy(&attributes, priority ? SCHED_FIFO : SCHED_OTHER);
    pthread_attr_setschedparam(&attributes, &(struct sched_param){.sched_priority = priority});
    EXPECT(pthread_create(&thread, &attributes, function, (void *)argument) == 0);
    return thread;
}

static long join(pthread_t thread)
{
    void *result = NULL;

    EXPECT(pthread_join(thread, &result) == 0);
    return (long)result;
}

static void compute_for(int64_t time)
{
    for (int64_t end = now(CLOCK_THREAD_CPUTIME_ID) + time; now(CLOCK_THREAD_CPUTIME_ID) < end;) {
    }
}

static struct timespec in_a_while(int64_t time)
{
    time += now(CLOCK_REALTIME);
    return (struct timespec){time / (1000 * MS), time % (1000 * MS)};
}

static _Thread_local long own = 7;

/* Every register that the compiler can find a use for is live across the preemptions. */
static __attribute__((noinline)) double churn(long seed)
{
    double sums[12] = {0};
    uint64_t bits = (uint64_t)seed;

    for (int round = 0; round < 20000; round++) {
#pragma GCC unroll 12
        for (int i = 0; i < 12; i++) {
            bits = bits * 6364136223846793005UL + (uint64_t)i;
            sums[i] += (double)(bits >> 40) / (bits & 1 ? 3 : 7);
        }
    }
    for (int i = 1; i < 12; i++)
        sums[0] += sums[i];
    return sums[0];
}

static double results[THREADS];
static const int roundings[THREADS] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};

static void *churn_in_turn(void *argument)
{
    long index = (long)argument;

    own += index;
    errno = (int)index;
    fesetround(roundings[index]);
    stage++;
    results[index] = churn(index);
    return (void *)(long)(own == 7 + index && errno == index && stage == THREADS);
}

static void equals_take_turns(void)
{
    pthread_t threads[THREADS], extra;

    set_priority(1);
    for (long i = 0; i < THREADS; i++)
        threads[i] = spawn(churn_in_turn, i, 0);
    EXPECT(pthread_create(&extra, NULL, churn_in_turn, NULL) == EAGAIN);
    for (long i = 0; i < THREADS; i++)
        EXPECT(join(threads[i]));
    for (long i = THREADS; i--;) {
        fesetround(roundings[i]);
        EXPECT(results[i] == churn(i));
    }
    EXPECT(own == 7 && order_was(""));
    set_priority(0);
}

static long counter;

static void *count_and_allocate(void *unused)
{
    for (int i = 0; i < 1500; i++) {
        char *block = malloc(16 + (size_t)i % 5 * 900);

        pthread_mutex_lock(&mutex);
        long seen = counter;

        (void)snprintf(block, 16, "%ld", seen);
        counter = strtol(block, NULL, 10) + 1;
        pthread_mutex_unlock(&mutex);
        free(block);
    }
    return unused;
}

static void locks_exclude(void)
{
    pthread_t threads[THREADS];

    for (int i = 0; i < THREADS; i++)
        threads[i] = spawn(count_and_allocate, 0, 0);
    for (int i = 0; i < THREADS; i++)
        join(threads[i]);
    EXPECT(counter == THREADS * 1500L);
}

static void *hold_and_compute(void *stream)
{
    stream ? flockfile(stream) : (void)pthread_mutex_lock(&mutex);
    sem_post(&semaphore);
    compute_for(MS);
    note('l');
    stream ? funlockfile(stream) : (void)pthread_mutex_unlock(&mutex);
    note('L');
    return NULL;
}

static void *compute(void *unused)
{
    compute_for(3 * MS);
    note('m');
    return unused;
}

static void *need_lock(void *stream)
{
    if (stream) {
        (void)putc('x', stream);
    } else {
        pthread_mutex_lock(&mutex);
        pthread_mutex_unlock(&mutex);
    }
    note('h');
    return NULL;
}

static void priority_is_inherited(void)
{
    char text[8];
    FILE *locks[] = {NULL, fmemopen(text, sizeof text, "w")};

    set_priority(50);
    for (int i = 0; i < 2; i++) {
        pthread_t low = spawn(hold_and_compute, (long)locks[i], 10);

        sem_wait(&semaphore);
        pthread_t middle = spawn(compute, 0, 20), high = spawn(need_lock, (long)locks[i], 30);

        join(low), join(middle), join(high);
        EXPECT(order_was("lhmL"));
    }
    (void)fclose(locks[1]);
    set_priority(0);
}

static void *await_condition(void *letter)
{
    pthread_mutex_lock(&mutex);
    pthread_cond_wait(&condition, &mutex);
    note((char)(long)letter);
    pthread_mutex_unlock(&mutex);
    sem_wait(&semaphore);
    note((char)(long)letter);
    return NULL;
}

static void the_most_urgent_wakes_first(void)
{
    pthread_t threads[] = {spawn(await_condition, 'c', 10), spawn(await_condition, 'a', 30),
                           spawn(await_condition, 'd', 10), spawn(await_condition, 'b', 20)};

    for (int i = 0; i < THREADS; i++)
        pthread_cond_signal(&condition);
    for (int i = 0; i < THREADS; i++)
        sem_post(&semaphore);
    for (int i = 0; i < THREADS; i++)
        join(threads[i]);
    EXPECT(order_was("abcdabcd"));
}

static void *end_holding(void *robust)
{
    return (void *)(long)pthread_mutex_lock(robust);
}

static int c11_thread(void *lock)
{
    return mtx_trylock(lock);
}

static void mutexes_of_each_kind(void)
{
    pthread_mutexattr_t attributes;
    pthread_mutex_t other;
    struct timespec soon = in_a_while(MS / 10);
    thrd_t thread;
    mtx_t plain;
    int result;

    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK);
    pthread_mutex_init(&other, &attributes);
    EXPECT(pthread_mutex_unlock(&other) == EPERM && pthread_mutex_lock(&other) == 0);
    EXPECT(pthread_mutex_lock(&other) == EDEADLK);
    EXPECT(pthread_cond_timedwait(&condition, &other, &soon) == ETIMEDOUT);
    EXPECT(now(CLOCK_REALTIME) >= soon.tv_sec * 1000 * MS + soon.tv_nsec);
    EXPECT(pthread_mutex_unlock(&other) == 0);

    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&other, &attributes);
    EXPECT(join(spawn(end_holding, (long)&other, 0)) == 0);
    EXPECT(pthread_mutex_lock(&other) == EOWNERDEAD && pthread_mutex_consistent(&other) == 0);
    EXPECT(pthread_mutex_lock(&other) == 0 && pthread_mutex_unlock(&other) == 0);
    EXPECT(pthread_mutex_unlock(&other) == 0);
    EXPECT(pthread_mutex_unlock(&other) == EPERM);

    (void)mtx_init(&plain, mtx_timed);
    (void)mtx_lock(&plain);
    EXPECT(thrd_create(&thread, c11_thread, &plain) == thrd_success);
    EXPECT(thrd_join(thread, &result) == thrd_success && result == thrd_busy);
    soon = in_a_while(MS / 10);
    EXPECT(mtx_timedlock(&plain, &soon) == thrd_timedout);
}

static void *post(void *unused)
{
    sem_post(&semaphore);
    return unused;
}

static void stacks_are_given_back(void)
{
    for (int i = 0; i < 100; i++) {
        pthread_t thread = spawn(post, 0, i % 3);

        i % 2 ? join(thread) : pthread_detach(thread);
        sem_wait(&semaphore);
        sched_yield();
    }
}

static void unlock(void *letter)
{
    note(pthread_mutex_trylock(&mutex) == EBUSY ? (char)(long)letter : '?');
    pthread_mutex_unlock(&mutex);
}

static void *wait_for_ever(void *how)
{
    pthread_mutex_lock(&mutex);
    pthread_cleanup_push(unlock, how);
    pthread_setcanceltype(how == (void *)'a' ? PTHREAD_CANCEL_ASYNCHRONOUS : 0, NULL);
    sem_post(&semaphore);
    while (how == (void *)'c')
        pthread_cond_wait(&condition, &mutex);
    while (how == (void *)'s')
        sleep(100);
    while (stage == 0) {
    }
    pthread_cleanup_pop(0);
    return NULL;
}

static void cancellation(void)
{
    for (const char *how = "csa"; *how; how++) {
        pthread_t thread = spawn(wait_for_ever, *how, 0);

        sem_wait(&semaphore);
        EXPECT(pthread_cancel(thread) == 0 && join(thread) == (long)PTHREAD_CANCELED);
    }
    EXPECT(order_was("csa"));
}

static void *await_signals(void *set)
{
    siginfo_t information;

    for (int i = 0; i < 3; i++)
        note(sigwaitinfo(set, &information) == SIGRTMIN ? (char)information.si_int : '?');
    return NULL;
}

static char signal_stack[SIGSTKSZ];

static void on_signal(int signal)
{
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);

    (void)signal;
    note(gettid() == 1 && here - (uintptr_t)signal_stack < sizeof signal_stack ? 'M' : 't');
    stage = 1;
}

static void *spin(void *unused)
{
    while (!stage) {
    }
    return unused;
}

static void signals_and_timers(void)
{
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN};
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK};
    sigset_t set;
    timer_t timer;

    sigemptyset(&set);
    sigaddset(&set, SIGRTMIN);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    pthread_t waiter = spawn(await_signals, (long)&set, 5);

    event.sigev_value.sival_int = 'T';
    EXPECT(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    EXPECT(timer_settime(timer, 0, &(struct itimerspec){{0, MS}, {0, MS}}, NULL) == 0);
    join(waiter);
    EXPECT(timer_delete(timer) == 0 && order_was("TTT"));

    sigaltstack(&(stack_t){signal_stack, 0, sizeof signal_stack}, NULL);
    sigaction(SIGALRM, &action, NULL);
    pthread_t spinner = spawn(spin, 0, 0);

    ualarm(2000, 0);
    EXPECT_ERROR(pause(), EINTR);
    join(spinner);
    EXPECT(order_was("M"));
    spinner = spawn(spin, 0, 0);
    pthread_kill(spinner, SIGALRM);
    join(spinner);
    EXPECT(order_was("t"));
}

static void *read_for_ever(void *unused)
{
    int ends[2];
    char byte;

    if (pipe(ends) == 0)
        read(ends[0], &byte, 1);
    note('!');
    return unused;
}

/* One thread waits for Linux, which is still booting, and another would take all the time. */
static void the_loop_keeps_time(void)
{
    pthread_t reader = spawn(read_for_ever, 0, 20), spinner = spawn(spin, 0, 0);
    uint64_t latest = 0;

    set_priority(10);
    rm_wait_period();
    for (uint64_t i = 0, last_job = rm_get_stats().jobs; i < 50; i++) {
        rm_wait_period();
        struct rm_stats stats = rm_get_stats();
        uint64_t delay = rm_now_ns() - stats.release_ns;

        latest = delay > latest ? delay : latest;
        EXPECT(stats.jobs == ++last_job);
    }
    EXPECT(rm_proxy_number() == 0);
    stage = 1;
    join(spinner);
    pthread_cancel(reader);
    join(reader);
    EXPECT(order_was(""));
    set_priority(0);
    printf("loop: latest=%lu\n", latest);
}

static void *echo(void *argument)
{
    const int *ends = argument;

    for (char byte; read(ends[0], &byte, 1) == 1 && write(ends[3], &byte, 1) == 1;) {
    }
    return NULL;
}

static void threads_share_descriptors(void)
{
    int ends[4];

    EXPECT(pipe(ends) == 0 && pipe(ends + 2) == 0);
    pthread_t thread = spawn(echo, (long)ends, 0);

    for (char byte = 'a', back; byte != 'z'; byte++)
        EXPECT(write(ends[1], &byte, 1) == 1 && read(ends[2], &back, 1) == 1 && back == byte);
    close(ends[1]);
    join(thread);
}

static void *outlive_main(void *main_thread)
{
    join(main_thread);
    puts("main has ended");
    return NULL;
}

int main(void)
{
    static char buffer[2048];

    /* So nothing waits for Linux until the end. */
    (void)setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    sem_init(&semaphore, 0, 0);
    RUN(the_loop_keeps_time);
    RUN(equals_take_turns);
    RUN(locks_exclude);
    RUN(priority_is_inherited);
    RUN(the_most_urgent_wakes_first);
    RUN(mutexes_of_each_kind);
    RUN(stacks_are_given_back);
    RUN(cancellation);
    RUN(signals_and_timers);
    RUN(threads_share_descriptors);
    spawn(outlive_main, (long)pthread_self(), 0);
    pthread_exit(NULL);
}

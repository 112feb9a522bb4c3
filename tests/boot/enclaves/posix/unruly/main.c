/*
 * Does all it can with threads to get more than its share: they switch without pause under an alarm
 * that never stops, and a task lends and recalls time for as long as its budget lasts.
 */
#include <pthread.h>
#include <ringmaster/abi/syscalls.h>
#include <ringmaster/tasks.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

int64_t rm_syscall(enum rm_syscall number, uint64_t x[RM_SYSCALL_REGISTERS]);

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void *contend(void *unused)
{
    for (size_t size = 1;; size = size % 20000 + 1777) {
        pthread_mutex_lock(&mutex);
        void *volatile block = malloc(size);

        usleep(1);
        pthread_mutex_unlock(&mutex);
        free(block);
    }
    return unused;
}

static void recall(void *unused)
{
    (void)unused;
    for (;;)
        rm_syscall(RM_SYS_TASKS_RECALL, (uint64_t[RM_SYSCALL_REGISTERS]){0});
}

static void lend(void *unused)
{
    (void)unused;
    for (uint64_t round = 0, borrower = 0;; borrower++) {
        uint64_t x[RM_SYSCALL_REGISTERS] = {borrower / 2 % 5 - 1, round};
        int64_t status = rm_syscall(RM_SYS_TASK_LEND, x);

        round = status < 0 ? round : (uint64_t)status;
    }
}

static void rest(void *unused)
{
    (void)unused;
}

static void ignore(int signal)
{
    (void)signal;
}

int main(void)
{
    pthread_t thread;

    if (rm_task_create("lender", lend, NULL, 4096) || rm_task_create("sound", rest, NULL, 4096) ||
        rm_task_create("borrower", recall, NULL, 4096) || rm_tasks_start())
        return 1;
    for (int i = 0; i < 8; i++)
        if (pthread_create(&thread, NULL, contend, NULL))
            return 2;
    (void)signal(SIGALRM, ignore);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 50}, {0, 50}}, NULL);
    contend(NULL);
}

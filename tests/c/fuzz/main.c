/* Usage: fuzz kernel|loader SEED STEPS. Prints how often each event happened. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fuzz.h"

/* Enclaves stop and quotas fill for good, so a campaign is many boots, each in its own process. */
#define STEPS_PER_BOOT   4000
#define SECONDS_PER_BOOT 60

static const char *const event_names[EVENT_COUNT] = {
    [EVENT_CHILD_STARTED] = "child started",       [EVENT_CHILD_REAPED] = "child reaped",
    [EVENT_DELIVERED] = "program delivered",       [EVENT_FORGERY_REFUSED] = "forgery refused",
    [EVENT_RESTARTED] = "enclave restarted",       [EVENT_MEMORY_MAPPED] = "memory mapped",
    [EVENT_REGION_MAPPED] = "region mapped",       [EVENT_RINGS_REPLACED] = "rings replaced",
    [EVENT_SIGNAL_HANDLED] = "signal handled",     [EVENT_DEVICE_USED] = "device used",
    [EVENT_FAULT_HANDLER] = "fault handler",       [EVENT_DEVICE_INTERRUPT] = "device interrupt",
    [EVENT_CHILDREN_AWAITED] = "children awaited", [EVENT_WORK_PREEMPTED] = "work preempted",
    [EVENT_WORK_ABANDONED] = "work abandoned",     [EVENT_LOCK_CONTENDED] = "lock contended",
    [EVENT_FILE_LOADED] = "file loaded",           [EVENT_FILE_REFUSED] = "file refused",
};

static uint64_t *event_counts;
static unsigned step;

void count_event(enum event event)
{
    event_counts[event]++;
}

void count_step(void)
{
    if (++step < STEPS_PER_BOOT)
        return;
    isolation_check_kernel();
    exit(0);
}

void fail(const char *rule, const char *file, int line)
{
    (void)fprintf(stderr, "%s:%d: step %u breaks the rule: %s\n", file, line, step, rule);
    exit(1);
}

/* The linker sends panic here. That covers pages_take after pages_seal. */
_Noreturn void __wrap_panic(const char *format, ...)
{
    (void)fprintf(stderr, "panic: %s\n", format);
    fail("the kernel never panics", __FILE__, __LINE__);
}

const char *__asan_default_options(void)
{
    return "detect_leaks=0:detect_stack_use_after_return=0";
}

static bool survives_boot(const char *target, uint64_t seed)
{
    int status = -1;

    if (fork() == 0) {
        alarm(SECONDS_PER_BOOT);
        random_seed(seed);
        system_choose();
        if (strcmp(target, "loader") == 0)
            loader_fuzz();
        cpu_power_on();
    }
    wait(&status);
    if (status)
        (void)fprintf(stderr, "wait status %d; repeat with RINGMASTER_FUZZ_SEED=%lu\n", status,
                      seed);
    return status == 0;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    uint64_t seed = strtoull(argv[2], NULL, 0);
    uint64_t steps = strtoull(argv[3], NULL, 0);

    event_counts = mmap(NULL, EVENT_COUNT * sizeof *event_counts, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (uint64_t done = 0; done < steps; done += STEPS_PER_BOOT)
        if (!survives_boot(argv[1], seed++))
            return 1;
    for (int event = 0; event < EVENT_COUNT; event++)
        printf("%s: %lu\n", event_names[event], event_counts[event]);
    return 0;
}

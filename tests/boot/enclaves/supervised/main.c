/* Each enclave that has this program fails in the way that its name says. `chief` watches. */
#include <ringmaster/supervise.h>
#include <ringmaster/tasks.h>

#include "../common.h"

#define MOTOR       0x0c
#define RTC_MATCH   4
#define NOT_INLINED __attribute__((noinline))

static volatile int *volatile nowhere = (int *)8;
static volatile int calls;

static NOT_INLINED void spin(void)
{
    for (;;) { /* spins */
    }
}

static NOT_INLINED void crash(void)
{
    *nowhere = 1; /* crashes */
}

static NOT_INLINED void descend(void)
{
    crash(); /* descends */
    calls++;
}

static int drive_and_hang(void)
{
    int pins = rm_device_open("gpio1");
    uint8_t before = 0, driven = 0;

    rm_device_read(pins, &before, 1);
    rm_device_write(pins, (uint8_t[]){MOTOR, 4}, 2);
    rm_device_read(pins, &driven, 1);
    say("spinner%lu: before=%d driven=%d\n", rm_restarts(), before & MOTOR, driven & MOTOR);
    wait_periods(5);
    if (rm_restarts() == 0)
        spin();
    for (;;)
        rm_wait_period();
}

static int set_and_crash(void)
{
    int rtc = rm_device_open("rtc");
    uint32_t match = 0;

    rm_register_read(rtc, RTC_MATCH, &match);
    say("clock%lu: match=%u\n", rm_restarts(), match);
    rm_register_write(rtc, RTC_MATCH, 1);
    if (rm_restarts() == 0)
        descend(); /* starts */
    for (;;)
        rm_wait_period();
}

static void rest(void *unused)
{
    (void)unused;
}

static void stick(void *unused)
{
    (void)unused;
    if (++calls > 3)
        spin(); /* sticks */
    calls++;
}

static int run_tasks(void)
{
    rm_task_create("sound", rest, NULL, RM_PAGE_SIZE);
    rm_task_create("stuck", stick, NULL, RM_PAGE_SIZE);
    rm_tasks_start();
    for (;;)
        rm_wait_period();
}

static int trespass(void)
{
    struct rm_peer_stats stats;
    int watched = rm_peer_open("dozer");

    say("stranger: open=%d stats=%d restart=%d reset=%d off=%d linux=%d\n", rm_peer_open("chief"),
        rm_peer_get_stats(0, &stats), rm_peer_restart(watched), rm_reset_machine(), rm_power_off(),
        rm_restart_linux());
    rm_wait_period();
    spin_for(200 * US);
    uint64_t job = rm_job_time_ns();

    rm_wait_period();
    say("times: job=%lu longest=%lu all=%lu\n", job, rm_longest_job_ns(), rm_run_time_ns());
    return 0;
}

static struct rm_peer_stats await_state(const char *name, enum rm_state state, uint64_t restarts)
{
    struct rm_peer_stats stats;

    do
        rm_wait_period();
    while (rm_peer_get_stats(rm_peer_open(name), &stats) != 0 || stats.state != state ||
           stats.restarts != restarts);
    return stats;
}

static int supervise(void)
{
    bool was_up = rm_linux_is_up();
    struct rm_peer_stats quitter = await_state("quitter", RM_STATE_STOPPED, 3);

    rm_peer_restart(rm_peer_open("quitter"));
    rm_peer_restart(rm_peer_open("dozer"));
    struct rm_peer_stats again = await_state("quitter", RM_STATE_STOPPED, 4);
    struct rm_peer_stats dozer = await_state("dozer", RM_STATE_RUNNING, 1);

    while (!rm_linux_is_up())
        rm_wait_period();
    say("chief: was_up=%d cause=%d status=%d later_status=%d dozer_cause=%d\n", was_up,
        quitter.cause, quitter.exit_status, again.exit_status, dozer.cause);
    return 0;
}

int main(int argc, char **argv)
{
    const char *role = argv[argc - 1];

    if (strcmp(role, "quitter") == 0) {
        say("quitter%lu: at=%lu\n", rm_restarts(), rm_now_ns());
        return rm_restarts() < 4 ? 3 : 0;
    }
    if (strcmp(role, "crasher") == 0)
        descend();
    if (strcmp(role, "spinner") == 0)
        return drive_and_hang();
    if (strcmp(role, "clock") == 0)
        return set_and_crash();
    if (strcmp(role, "crew") == 0)
        return run_tasks();
    if (strcmp(role, "stranger") == 0)
        return trespass();
    if (strcmp(role, "chief") == 0)
        return supervise();
    if (strcmp(role, "relapser") == 0 && rm_restarts() == 0)
        descend();
    while (strcmp(role, "relapser") == 0)
        rm_wait_period();
    while (strcmp(role, "driver") == 0)
        rm_device_write(rm_device_open("gpio1"), (uint8_t[]){MOTOR, MOTOR}, 2);
    if (strcmp(role, "switch") == 0) {
        wait_periods(3);
        spin_for(100 * US);
        return rm_power_off();
    }
    if (strcmp(role, "tiring") == 0) {
        for (uint64_t end = rm_now_ns() + 3000 * MS; rm_now_ns() < end;)
            rm_wait_period();
        rm_device_write(rm_device_open("uart4"), "tired\n", 6);
        spin();
    }
    return rm_wait_event(RM_NEVER);
}

/* Uses the feature that its first argument names, and all the time that it is given. */
#include <ringmaster.h>
#include <ringmaster/atomic.h>
#include <ringmaster/attest.h>
#include <ringmaster/bus.h>
#include <ringmaster/channel.h>
#include <ringmaster/network.h>
#include <ringmaster/region.h>
#include <ringmaster/supervise.h>
#include <ringmaster/tasks.h>
#include <ringmaster/tee.h>
#include <ringmaster/vault.h>
#include <stdio.h>
#include <string.h>

#include "await_linux.h"

static char **arguments;
static unsigned turn;
static int lock;

/* A fault fails the drill, so a feature that is refused can't pass for one that was used. */
static int64_t must(int64_t result)
{
    if (result < 0)
        __builtin_trap();
    return result;
}

static void spin_for_jobs(uint64_t count)
{
    for (uint64_t jobs = rm_get_stats().jobs; rm_get_stats().jobs < jobs + count;) {
    }
}

static void spins(void)
{
    for (;;) {
    }
}

static void ignore(int signal)
{
}

/* It is in the kernel for most of its budget. */
static void greedy(void)
{
    struct rm_completion done;
    char bytes[8];
    void *page;

    if (!turn)
        rm_on_signal(RM_SIGALRM, ignore);
    rm_set_alarm(rm_now_ns() + turn % 30 * 1000UL);
    rm_random(bytes, sizeof bytes);
    rm_memory_map(1, &page);
    rm_memory_unmap(page, 1);
    if (turn % 64 == 0 && rm_next_completion(&done) != -RM_ENODEV)
        rm_submit_close(-1, 0);
}

static void contend(void *unused)
{
    for (;;)
        if (lock >= 0 && rm_lock(lock) == 0)
            rm_unlock(lock);
}

static void tasks(void)
{
    char name[8];
    int count = 0;

    lock = rm_lock_open("shared");
    do
        (void)snprintf(name, sizeof name, "t%d", count++);
    while (rm_task_create(name, contend, NULL, 1) >= 0);
    must(rm_tasks_start());
    spins();
}

static void parent(void)
{
    must(rm_spawn(arguments[2]));
    spins();
}

static void spawns(void)
{
    struct rm_ending ending;
    int child = (int)must(rm_spawn(arguments[2]));

    while (rm_reap(child, &ending) == -RM_EAGAIN) {
    }
}

static void prints(void)
{
    rm_printf("a child's last words\n");
    rm_exit(0);
}

static void sleeps(void)
{
    spin_for_jobs(3);
    rm_wait_event(rm_now_ns() + turn % 50 * 100003UL);
}

static void atomic(void)
{
    if (rm_atomic_begin() == 0) {
        for (uint64_t end = rm_now_ns() + turn % 60 * 1000UL; rm_now_ns() < end;) {
        }
        rm_atomic_end();
    }
}

/* The first stage and the last each lack one channel. */
static void chain(void)
{
    char message[64] = "";

    rm_channel_receive(rm_channel_open(arguments[2]), message, sizeof message, NULL);
    rm_channel_send(rm_channel_open(arguments[3]), message, sizeof message);
}

static void region(void)
{
    size_t size;

    for (volatile unsigned *word = rm_region_map("shared", &size);; (*word)++) {
    }
}

static void bus(void)
{
    rm_bus_submit((int)must(rm_bus_open("pins/drive")), 0, turn % 16);
}

static void serial(void)
{
    char bytes[16];

    while (rm_device_read(rm_device_open("uart1"), bytes, sizeof bytes) == sizeof bytes) {
    }
}

static void interrupts(void)
{
    serial();
    spin_for_jobs(1);
    rm_wait_event(RM_NEVER);
}

static void calls(void)
{
    static uint64_t memory[2048 / 8 + 3];
    struct rm_tee_call call;

    if (rm_tee_receive(&call, memory, sizeof memory) == 0)
        rm_tee_reply(&call, RM_TEE_SUCCESS);
    spin_for_jobs(1);
    rm_wait_event(RM_NEVER);
}

static void watchdog(void)
{
    spin_for_jobs(1);
    rm_wait_period();
}

static void exits(void)
{
    spin_for_jobs(3);
    rm_exit(0);
}

static void supervisor(void)
{
    spin_for_jobs(7);
    must(rm_peer_restart((int)must(rm_peer_open(arguments[2]))));
}

static void vault(void)
{
    static struct rm_statement statement;
    uint8_t key[RM_KEY_SIZE];

    must(rm_derive_key("label", key));
    rm_counter_raise((int)must(rm_counter_open("count")), turn + 1);
    must(rm_attest(key, &statement));
}

static void network(void)
{
    struct rm_udp_ends ends;
    char byte;

    while (rm_udp_receive(&ends, &byte, sizeof byte) >= 0) {
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*step)(void);
    } features[] = {
        {"greedy", greedy},     {"tasks", tasks},   {"parent", parent},
        {"sleeps", sleeps},     {"atomic", atomic}, {"chain", chain},
        {"region", region},     {"bus", bus},       {"interrupts", interrupts},
        {"calls", calls},       {"exits", exits},   {"supervisor", supervisor},
        {"watchdog", watchdog}, {"vault", vault},   {"network", network},
        {"spawns", spawns},     {"prints", prints}, {"serial", serial},
    };
    void (*step)(void) = spins;

    arguments = argv;
    for (size_t i = 0; i < sizeof features / sizeof *features; i++)
        if (strcmp(argv[1], features[i].name) == 0)
            step = features[i].step;
    for (; awaits_linux(); rm_wait_period())
        if (step == network)
            step();
    for (;; turn++)
        step();
}

/*
 * A plugin for QEMU that looks at the secure OS as it enters a few functions, and writes records
 * to a pipe. The machine runs no instruction for this, and stands still while the pipe is full.
 *
 * Each argument is `NAME=NUMBER`: a setting, or the address of a hook. The host lays out the
 * kernel's structures as AArch64 does.
 */
#include <string.h>

#include "qemu.h"
#include "trace_points.h"

#define MOST_CORES     8
#define SCR_NON_SECURE 1
#define COUNT(array)   (sizeof(array) / sizeof *(array))

const int qemu_plugin_version = PLUGIN_INTERFACE;

/* These two are as in records.py. */
enum kind {
    DECISION,
    TURN,
    CHARGE,
    IDLE,
    STOP,
    TASK
};

struct record {
    uint16_t kind, core;
    int32_t task; /* its position on the core, or -1 */
    uint64_t values[8];
};

enum reg {
    X0,
    X1,
    X2,
    STACK_POINTER,
    SECURITY,
    TIMER_EXPIRY,
    REGISTERS
};

/* Only the thread that runs a core touches its entry. */
static struct watch {
    struct run_queue queue; /* with the machine's addresses */
    struct task *tasks;     /* a copy of its tasks */
    struct record *last_sent;
} watches[MOST_CORES];

static struct place {
    uint64_t address;
    void (*hook)(struct watch *watch);
} * places;

static size_t place_count;
static uint64_t output, kernel_stacks, kernel_stack_size;

static _Thread_local void *registers[REGISTERS];
static _Thread_local struct array *bytes;

static _Noreturn void fail(const char *action, const char *object)
{
    dprintf(STANDARD_ERROR, "the trace's plugin cannot %s %s\n", action, object);
    _Exit(1);
}

static uint64_t read_register(enum reg which)
{
    uint64_t value = 0;

    qemu_plugin_read_register(registers[which], g_byte_array_set_size(bytes, 0));
    if (bytes->length != sizeof value)
        fail("read", "a register");
    memcpy(&value, bytes->data, sizeof value);
    return value;
}

/* The copy lasts until the next read of either kind. */
static const void *read_memory(uint64_t address, size_t size)
{
    if (!qemu_plugin_read_memory_vaddr(address, bytes, size))
        fail("read", "secure RAM");
    return bytes->data;
}

/* A pipe takes so short a write whole, so cores' records don't mix. */
static void send(const struct watch *watch, struct record record)
{
    record.core = (uint16_t)(watch - watches);
    if (write((int)output, &record, sizeof record) != sizeof record)
        fail("write", "a record");
}

/* As in kernel/lifecycle.c. These change only along with the rest of the task's record. */
static void add_startup(struct record *record, const struct task *task)
{
    if (!task->enclave)
        return;
    uint64_t address = (uintptr_t)task->enclave + offsetof(struct enclave, startup);
    const struct startup *startup = read_memory(address, sizeof *startup);

    record->values[6] = startup->excused;
    record->values[7] = startup->is_over ? 0 : task->stats.overruns - startup->overruns_before;
}

static void send_changed_tasks(struct watch *watch)
{
    size_t count = watch->queue.count;

    if (!count)
        return;
    size_t size = count * sizeof *watch->tasks;
    const struct task *task =
        memcpy(watch->tasks, read_memory((uintptr_t)watch->queue.tasks, size), size);

    for (size_t i = 0; i < count; i++, task++) {
        struct record now = {
            .kind = TASK,
            .task = (int32_t)i,
            .values = {task->state == TASK_READY, task->release, task->stats.jobs,
                       task->stats.overruns, task->stats.misses, task->stats.last_response},
        };

        if (memcmp(now.values, watch->last_sent[i].values, sizeof now.values) == 0)
            continue;
        watch->last_sent[i] = now;
        add_startup(&now, task);
        send(watch, now);
    }
}

/* sched_decide(queue, now): the last turn's job may have ended. */
static void at_decision(struct watch *watch)
{
    if (!watch->last_sent) {
        memcpy(&watch->queue, read_memory(read_register(X0), sizeof watch->queue),
               sizeof watch->queue);
        watch->tasks = g_malloc0_n(watch->queue.count, sizeof *watch->tasks);
        watch->last_sent = g_malloc0_n(watch->queue.count, sizeof *watch->last_sent);
    }
    send(watch, (struct record){DECISION, .values = {read_register(X1)}});
    send_changed_tasks(watch);
}

/* sched_expiry(decision, start): a job may have been released. The decision takes two registers. */
static void at_turn(struct watch *watch)
{
    uint64_t chosen = read_register(X0), first = (uintptr_t)watch->queue.tasks;
    int32_t task = chosen ? (int32_t)((chosen - first) / sizeof(struct task)) : -1;

    send_changed_tasks(watch);
    send(watch, (struct record){TURN, .task = task, .values = {read_register(X2)}});
}

/* sched_charge(task, start, end, yielded) */
static void at_charge(struct watch *watch)
{
    send(watch, (struct record){CHARGE, .values = {read_register(X2)}});
}

/* enclave_terminate(enclave, faulted) */
static void at_stop(struct watch *watch)
{
    uint64_t faulted = (uint8_t)read_register(X1);
    uint64_t address = read_register(X0) + offsetof(struct enclave, context);
    const struct user_context *saved = read_memory(address, sizeof *saved);

    send(watch, (struct record){
                    STOP, .values = {faulted, saved->x[0], saved->pc, saved->x[LINK_REGISTER]}});
}

static void at_wait(struct watch *watch)
{
    send(watch, (struct record){IDLE, .values = {read_register(TIMER_EXPIRY)}});
}

static void *find_register(const struct array *all, const char *name)
{
    const struct named_register *each = all->data;

    for (unsigned i = 0; i < all->length; i++)
        if (strcmp(each[i].name, name) == 0)
            return each[i].handle;
    fail("find the register", name);
}

static void prepare_thread(void)
{
    static const char *const names[REGISTERS] = {"x0", "x1",      "x2",
                                                 "sp", "SCR_EL3", "CNTPS_CVAL_EL1"};
    const struct array *all = qemu_plugin_get_registers();

    bytes = g_byte_array_new();
    for (size_t i = 0; i < REGISTERS; i++)
        registers[i] = find_register(all, names[i]);
}

/* On the instruction clock, QEMU 10.0 names the core that first met the code. The stack tells. */
static void on_arrival(unsigned supposed_core, void *argument)
{
    const struct place *place = argument;

    (void)supposed_core;
    if (!bytes)
        prepare_thread();
    /* Linux can run code of its own at the kernel's addresses. */
    if (read_register(SECURITY) & SCR_NON_SECURE)
        return;
    uint64_t core = (read_register(STACK_POINTER) - kernel_stacks) / kernel_stack_size;

    /* Only a panic can get here on another stack. */
    if (core < MOST_CORES)
        place->hook(&watches[core]);
}

static void on_translation(uint64_t id, struct block *block)
{
    (void)id;
    for (size_t i = 0, count = qemu_plugin_tb_n_insns(block); i < count; i++) {
        struct instruction *instruction = qemu_plugin_tb_get_insn(block, i);
        uint64_t address = qemu_plugin_insn_vaddr(instruction);

        for (struct place *place = places; place < places + place_count; place++)
            if (place->address == address)
                qemu_plugin_register_vcpu_insn_exec_cb(instruction, on_arrival, READS_REGISTERS,
                                                       place);
    }
}

static bool read_option(const char *option, const char *name, uint64_t *value)
{
    size_t length = strlen(name);

    if (strncmp(option, name, length) != 0 || option[length] != '=')
        return false;
    *value = strtoul(option + length + 1, NULL, 0);
    return true;
}

ASSERT_TRACE_POINT(sched_decide, FOR_TRACE);
ASSERT_TRACE_POINT(sched_expiry, FOR_TRACE);
ASSERT_TRACE_POINT(sched_charge, FOR_TRACE);
ASSERT_TRACE_POINT(enclave_terminate, FOR_TRACE);
ASSERT_TRACE_POINT(kernel_stacks, FOR_TRACE);
ASSERT_TRACE_POINT(kernel_stack_size, FOR_TRACE);

static void take_option(const char *option)
{
    static const struct {
        const char *name;
        void (*hook)(struct watch *watch);
    } hooks[] = {
        {"sched_decide", at_decision},  {"sched_expiry", at_turn}, {"sched_charge", at_charge},
        {"enclave_terminate", at_stop}, {"wfi", at_wait},
    };
    uint64_t address = 0;

    if (read_option(option, "output", &output) ||
        read_option(option, "kernel_stacks", &kernel_stacks) ||
        read_option(option, "kernel_stack_size", &kernel_stack_size))
        return;
    for (size_t i = 0; i < COUNT(hooks); i++) {
        if (read_option(option, hooks[i].name, &address)) {
            places[place_count++] = (struct place){address, hooks[i].hook};
            return;
        }
    }
    fail("understand", option);
}

int qemu_plugin_install(uint64_t id, const void *machine, int argc, char **argv)
{
    (void)machine;
    places = g_malloc0_n((size_t)argc, sizeof *places);
    for (int i = 0; i < argc; i++)
        take_option(argv[i]);
    qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
    return 0;
}

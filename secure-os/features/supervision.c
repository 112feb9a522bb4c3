#include "arch/aarch64/monitor.h"
#include "kernel/kernel.h"
#include "portable/try_lock.h"

/* For the console to say why. */
#define ESCALATION_US 100000
#define LAST_SLICE_US 1000000

static atomic_bool is_halting;

static void write_watchdog(const struct hardware_watchdog *watchdog, size_t first)
{
    mmio_change_device();
    for (size_t i = first; i < first + 2; i++) {
        uintptr_t address = watchdog->base + watchdog->writes[i].offset;

        if (watchdog->has_16_bits)
            *(volatile uint16_t *)address = (uint16_t)watchdog->writes[i].value;
        else
            mmio_write(address, watchdog->writes[i].value);
    }
}

static void feed_hardware(const struct hardware_watchdog *watchdog, uint64_t now)
{
    static atomic_bool busy;

    for (size_t i = 0; watchdog->requires[i]; i++)
        if (now >= watchdog->requires[i] -> healthy_until)
            return;
    if (try_lock(&busy)) {
        write_watchdog(watchdog, 2);
        mmio_change_device();
        unlock(&busy);
    }
}

static void write_safe_state(const struct supervision *own)
{
    for (const struct safe_write *write = own->safe_state; write->device; write++) {
        struct safe_write call = *write;

        mmio_change_device();
        if (call.device->driver)
            call.device->driver->write(call.device, (const uint8_t *)&call.x[1], call.x[0]);
        else if (WITH_REGISTERS)
            registers_access(call.device, call.x);
    }
}

/* Until the limit, it waits for each enclave to leave its core, where it could undo the writes. */
static void make_all_safe(uint64_t limit)
{
    const struct enclave *end = system_config.enclaves + system_config.enclave_count;

    for (const struct enclave *each = system_config.enclaves; each < end; each++) {
        while (each->supervision && each->core->last_enclave == each && cpu_counter() < limit)
            cpu_relax();
        if (each->supervision)
            write_safe_state(each->supervision);
    }
}

void supervision_start(void)
{
    make_all_safe(0);
    if (system_config.watchdog.base)
        write_watchdog(&system_config.watchdog, 0);
}

void supervision_make_safe(struct enclave *enclave)
{
    write_safe_state(enclave->supervision);
    enclave->supervision->healthy_until = enclave->supervision->first_due = 0;
}

static void use_power(struct core *core, unsigned power)
{
    if (power != RM_POWER_RESTART_LINUX) {
        is_halting = true;
        core->last_enclave = NULL; /* so that it doesn't wait for itself */
        make_all_safe(0);
        make_all_safe(microseconds_from_now(LAST_SLICE_US));
        monitor_call(RM_MONITOR_STOP, power, 0, 0, NULL);
    } else {
        linux_life.must_restart = true;
    }
}

static size_t first_to_expire(const struct supervision *own)
{
    size_t first = 0;

    for (size_t i = 1; i < SUPERVISION_MOST_WATCHED; i++)
        first = own->due[i] < own->due[first] ? i : first;
    return first;
}

void supervision_feed(struct enclave *enclave)
{
    struct supervision *own = enclave->supervision;
    const struct task *task = running_task(enclave);
    size_t position = task ? (size_t)(task - enclave->threads->queue.tasks) : 0, index = 0;
    uint64_t now = cpu_counter();

    while (index + 1 < SUPERVISION_MOST_WATCHED && own->watched[index] != position)
        index++;
    /* Beside tasks, `main` is sure of no time. */
    if ((enclave->threads && !task) || own->watched[index] != position || !own->watchdogs[index])
        return;
    own->due[index] = now + own->watchdogs[index];
    own->healthy_until = own->first_due = own->due[first_to_expire(own)];
    if (own->feeds_hardware)
        feed_hardware(&system_config.watchdog, now);
}

uint64_t supervision_wake_time(const struct enclave *enclave)
{
    const struct supervision *own = enclave->supervision;

    return own->is_down ? own->resumption : earlier(signals_wake_time(enclave), own->first_due);
}

void supervision_judge(struct enclave *enclave)
{
    struct supervision *own = enclave->supervision;
    struct stop *stop = &enclave->stop;
    uint64_t now = cpu_counter();

    supervision_make_safe(enclave);
    stop->cause = own->verdict ? own->verdict : stop->cause;
    own->verdict = RM_CAUSE_NONE;
    if (stop->cause == RM_CAUSE_EXIT)
        stop->restarts = stop->status ? own->restarts_after_failure : own->restarts_after_success;
    if (now - own->born >= own->reset_after)
        own->restarts_in_a_row = 0;
    own->resumption = SCHED_NEVER;
    if (stop->cause == RM_CAUSE_REQUEST) {
        stop->restarts = true; /* `called` is still set */
    } else if (stop->restarts && own->restarts_in_a_row < own->limit) {
        own->next_delay = own->restarts_in_a_row++
                              ? earlier(2 * own->next_delay, own->longest_delay)
                              : own->delay;
        own->resumption = now + own->next_delay;
    } else if (stop->restarts) {
        stop->restarts = false;
        own->resumption = own->escalation ? microseconds_from_now(ESCALATION_US) : SCHED_NEVER;
    }
}

/* Returns whether a new life has begun. */
static bool resume(struct enclave *enclave, bool is_called, uint64_t now)
{
    struct supervision *own = enclave->supervision;

    if (!is_called && now < own->resumption)
        return false;
    own->resumption = SCHED_NEVER;
    if (!is_called && !enclave->stop.restarts) {
        use_power(enclave->core, own->escalation);
        return false;
    }
    own->restarts_in_a_row = is_called ? 0 : own->restarts_in_a_row;
    enclave->task->called = own->is_down = false;
    enclave_restart(enclave);
    return true;
}

enum outcome supervision_admit(struct enclave *enclave, uint64_t now)
{
    struct supervision *own = enclave->supervision;
    bool is_called = enclave->task->called;

    if (is_halting)
        return OUTCOME_YIELDED;
    /* A fault handler that waits for Linux is cut short. Any other ends by itself. */
    if (enclave->signals.fault_jobs_left)
        return is_called && !enclave->stop.restarts ? OUTCOME_EXITED : OUTCOME_CONTINUE;
    if (own->is_down && !resume(enclave, is_called, now))
        return OUTCOME_BLOCKED;
    if (!own->first_due || enclave->is_reloading) {
        for (size_t i = 0; i < SUPERVISION_MOST_WATCHED; i++)
            own->due[i] = own->watchdogs[i] ? now + own->start_timeout : SCHED_NEVER;
        own->first_due = own->due[first_to_expire(own)];
        own->born = now;
    } else if (is_called || now >= own->first_due) {
        own->verdict = is_called ? RM_CAUSE_REQUEST : RM_CAUSE_WATCHDOG;
        if (WITH_THREADS && enclave->threads)
            threads_abandon(enclave,
                            enclave->threads->started && !is_called
                                ? &enclave->threads->queue.tasks[own->watched[first_to_expire(own)]]
                                : NULL);
        return OUTCOME_FAULTED;
    }
    return OUTCOME_CONTINUE;
}

static struct enclave *find_peer(const struct enclave *enclave, bool to_restart)
{
    const struct supervision *own = enclave->supervision;
    uint64_t handle = enclave->context.x[0];
    uint64_t index = index_nospec(handle, system_config.enclave_count);

    if (!own || handle >= system_config.enclave_count ||
        !((to_restart ? own->supervises : own->observes)[index / 64] >> index % 64 & 1))
        return NULL;
    return &system_config.enclaves[index];
}

int64_t supervision_observe(struct enclave *enclave)
{
    const struct enclave *peer = find_peer(enclave, false);

    return peer ? status_of(peer, enclave->context.x[1], false) : -RM_EPERM;
}

int64_t supervision_restart_peer(struct enclave *enclave)
{
    struct enclave *peer = find_peer(enclave, true);

    if (!peer || peer->task->state == TASK_DORMANT)
        return peer ? -RM_EAGAIN : -RM_EPERM;
    if (!peer->task->called) {
        peer->task->called = true;
        peer->core->queue.has_news = true;
    }
    return 0;
}

int64_t supervision_use_power(struct enclave *enclave)
{
    uint64_t power = enclave->context.x[0];

    if (!enclave->supervision || !(enclave->supervision->powers & power) || power & (power - 1))
        return -RM_EPERM;
    use_power(enclave->core, (unsigned)power);
    return 0;
}

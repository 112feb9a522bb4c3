/* Everything that an enclave can ask of the kernel. Every argument is hostile. */
#include "features/attestation.h"
#include "kernel/kernel.h"

/* A row has one handler at most. Arguments and results are in the enclave's saved registers. */
struct syscall {
    /* Runs with interrupts masked, and returns the status. The enclave then goes on. */
    int64_t (*serve)(struct enclave *enclave);
    /* Runs with interrupts masked, sets the status itself, and says what is to run next. */
    enum outcome (*reschedule)(struct enclave *enclave);
    /* Can be preempted, and returns the status. One thread at a time may ask for it. */
    work_function work;
    /* The error if there is no handler, because its feature is left out. 0 means RM_ENOSYS. */
    int refusal;
    /* Any call without this ends a fault handler. */
    bool in_fault_handler;
    /* It ends the caller's job, so it can't be made on another thread's time. */
    bool on_own_time;
};

static enum outcome end_job(struct enclave *enclave)
{
    uint64_t *x = enclave->context.x;

    if (supervision_of(enclave) && x[0] != RM_STILL_WAITING && !enclave->signals.fault_jobs_left)
        supervision_feed(enclave);
    x[0] = 0;
    return x[8] == RM_SYS_WAIT ? OUTCOME_BLOCKED : OUTCOME_YIELDED;
}

static int64_t get_stats(struct enclave *enclave)
{
    const struct task *thread = WITH_THREADS ? running_task(enclave) : NULL;
    const struct task *task = thread ? thread : enclave->task;
    uint64_t *x = enclave->context.x;

    x[1] = task->stats.jobs;
    x[2] = task->stats.overruns - (thread ? 0 : enclave->startup.excused);
    x[3] = task->stats.misses;
    x[4] = task->stats.worst_response;
    x[5] = task->release;
    return (int64_t)task->stats.longest_run;
}

static int64_t get_limits(struct enclave *enclave)
{
    uint64_t *x = enclave->context.x;

    x[1] = enclave->task->budget;
    x[2] = enclave->task->period;
    x[3] = enclave->shared.quota * RM_PAGE_SIZE;
    x[4] = enclave->heap_pages * RM_PAGE_SIZE + enclave->reserved_stack;
    x[5] = enclave->reserved_stack;
    return 0;
}

static int64_t get_run_time(struct enclave *enclave)
{
    const struct task *thread = WITH_THREADS && enclave->threads ? enclave->threads->running : NULL;
    uint64_t now = cpu_counter(), in_slice = now - enclave->core->slice_start;

    enclave->context.x[1] = enclave->run_time + in_slice;
    enclave->context.x[2] =
        thread ? thread->used + now - enclave->core->slice.since : enclave->task->used + in_slice;
    return 0;
}

static int64_t get_linux_status(struct enclave *enclave)
{
    (void)enclave;
    return status_of_linux();
}

static int64_t get_platform(struct enclave *enclave)
{
    enclave->context.x[1] = system_config.calendar_floor;
    enclave->context.x[2] = READ_SYSREG(id_aa64isar0_el1);
    return 0;
}

static int64_t wake_linux(struct enclave *enclave)
{
    if (enclave->shared.quota == 0)
        return -RM_ENODEV;
    gic_raise_shared(&system_config.gic, enclave->doorbell ?: system_config.doorbell_interrupt);
    return 0;
}

static int64_t get_name(struct enclave *enclave)
{
    return names_tell(&enclave->names, enclave->context.x);
}

/* Never 0. */
static uint64_t job_of(const struct enclave *enclave)
{
    return enclave->task->release + 1;
}

static int64_t serve_channel(struct enclave *enclave)
{
    uint64_t *x = enclave->context.x;

    if (x[0] >= enclave->port_count)
        return -RM_EBADF;
    struct port *port = &enclave->ports[index_nospec(x[0], enclave->port_count)];

    if (x[8] == RM_SYS_CHANNEL_SEND)
        return channels_send(port, x, job_of(enclave), cpu_counter());
    return x[8] == RM_SYS_CHANNEL_RECEIVE ? channels_receive(port, x) : channels_read(port, x);
}

static enum outcome serve_threads(struct enclave *enclave)
{
    struct threads *threads = enclave->threads;
    uint64_t *x = enclave->context.x;
    int64_t status = 0;

    if (!threads)
        status = -RM_EPERM;
    else if (x[8] == RM_SYS_LOCK && !threads_can_lock_now(threads, x[0]))
        return threads_put_off_call(enclave);
    else if (x[8] == RM_SYS_LOCK)
        status = threads_lock(threads, x[0], cpu_counter() - enclave->core->slice.since);
    else if (x[8] == RM_SYS_UNLOCK)
        status = threads_unlock(threads, x[0]);
    else if (x[8] == RM_SYS_TASKS_START)
        status = threads_start(threads);
    else if (x[8] == RM_SYS_TASK_LEND)
        status = threads_lend(threads, x[0], x[1]);
    else
        threads_recall(threads);
    x[0] = (uint64_t)status;
    return threads ? OUTCOME_THREADS_CHANGED : OUTCOME_CONTINUE;
}

static int64_t serve_bus(struct enclave *enclave)
{
    uint64_t *x = enclave->context.x;

    if (x[0] >= enclave->grant_count)
        return -RM_EBADF;
    const struct grant *grant = &enclave->grants[index_nospec(x[0], enclave->grant_count)];

    return x[8] == RM_SYS_BUS_SUBMIT ? bus_submit(grant, x[1], x[2], job_of(enclave))
                                     : bus_result(grant, x[1], &x[1]);
}

#define ROW(name) (RM_SYS_##name - RM_SYS_EXIT)
/* Nothing else refers to a feature's handlers, so they are dropped with it. */
#define IF(feature, handler, error) (WITH_##feature ? (handler) : NULL), .refusal = (error)

static const struct syscall syscalls[] = {
    [ROW(EXIT)] = {.reschedule = enclave_exit, .in_fault_handler = true},
    [ROW(YIELD)] = {.reschedule = end_job, .in_fault_handler = true, .on_own_time = true},
    [ROW(WAIT)] = {.reschedule = end_job, .in_fault_handler = true, .on_own_time = true},
    [ROW(FAULT_HANDLER)] = {.serve = enclave_set_fault_handler, .in_fault_handler = true},

    [ROW(STATS)] = {.serve = get_stats},
    [ROW(LIMITS)] = {.serve = get_limits},
    [ROW(RUN_TIME)] = {.serve = get_run_time},
    [ROW(PLATFORM)] = {.serve = get_platform},
    [ROW(RANDOM)] = {.work = random_draw},

    [ROW(MAP_REGION)] = {.serve = regions_map, .in_fault_handler = true},
    [ROW(DESCRIBE_REGION)] = {.serve = regions_describe},
    [ROW(WAKE_LINUX)] = {.serve = wake_linux, .in_fault_handler = true},

    [ROW(DEVICE_OPEN)] = {.serve = devices_open},
    [ROW(DEVICE_READ)] = {.serve = devices_transfer},
    [ROW(DEVICE_WRITE)] = {.serve = devices_transfer},
    [ROW(DEVICE_ERRORS)] = {.serve = devices_take_errors},
    [ROW(DEVICE_LINE)] = {.serve = devices_control_line},
    [ROW(REGISTERS)] = {.serve = IF(REGISTERS, devices_access_registers, RM_ENODEV)},
    [ROW(SHARED_ADDRESS)] = {.serve = IF(REGISTERS, regions_translate, RM_ENODEV)},

    [ROW(TAKE_EVENTS)] = {.serve = signals_take_events},
    [ROW(ALARM)] = {.serve = signals_set_alarm},
    [ROW(SIGNAL_ENTRY)] = {.serve = signals_set_entry},
    [ROW(SIGNAL_MASK)] = {.serve = signals_mask},
    [ROW(SIGNAL_RETURN)] = {.serve = signals_return},
    [ROW(SIGNAL_LEAVE)] = {.serve = signals_leave},
    [ROW(SIGNAL_REENTER)] = {.serve = signals_reenter},

    [ROW(MEMORY_MAP)] = {.work = memory_map},
    [ROW(MEMORY_UNMAP)] = {.work = memory_unmap},
    [ROW(MEMORY_PROTECT)] = {.work = memory_protect},

    [ROW(SPAWN)] = {.work = enclave_spawn},
    [ROW(SIGNAL_CHILD)] = {.serve = enclave_signal_child},
    [ROW(REAP)] = {.work = enclave_reap},
    [ROW(SPOOL)] = {.work = IF(SPOOL, spool_fill, RM_EPERM), .in_fault_handler = true},

    [ROW(NAME)] = {.serve = IF(NAMES, get_name, RM_ENOENT)},
    [ROW(WINDOW)] = {.serve = IF(WINDOWS, windows_describe, RM_EBADF)},

    [ROW(CHANNEL_SEND)] = {.serve = IF(CHANNELS, serve_channel, RM_EBADF)},
    [ROW(CHANNEL_RECEIVE)] = {.serve = IF(CHANNELS, serve_channel, RM_EBADF)},
    [ROW(CHANNEL_READ)] = {.serve = IF(CHANNELS, serve_channel, RM_EBADF)},

    [ROW(ATOMIC_BEGIN)] = {.serve = IF(ATOMIC, atomic_begin, RM_EPERM)},
    [ROW(ATOMIC_END)] = {.serve = IF(ATOMIC, atomic_end, RM_EINVAL)},

    [ROW(ATTEST)] = {.work = IF(ATTESTATION, attestation_sign, RM_EPERM)},
    [ROW(STATEMENT)] = {.serve = IF(ATTESTATION, attestation_read, RM_EPERM)},
    [ROW(KEY)] = {.work = IF(VAULT, vault_give_key, RM_EPERM)},
    [ROW(COUNTER)] = {.serve = IF(VAULT, vault_count, RM_EBADF)},

    [ROW(TASK_CREATE)] = {.work = IF(THREADS, threads_create, RM_EPERM)},
    [ROW(TASKS_START)] = {.reschedule = IF(THREADS, serve_threads, RM_EPERM)},
    [ROW(LOCK)] = {.reschedule = IF(THREADS, serve_threads, RM_EPERM)},
    [ROW(UNLOCK)] = {.reschedule = IF(THREADS, serve_threads, RM_EPERM)},
    [ROW(TASK_LEND)] = {.reschedule = IF(THREADS, serve_threads, RM_EPERM)},
    [ROW(TASKS_RECALL)] = {.reschedule = IF(THREADS, serve_threads, RM_EPERM)},

    [ROW(BUS_SUBMIT)] = {.serve = IF(BUS, serve_bus, RM_EBADF)},
    [ROW(BUS_RESULT)] = {.serve = IF(BUS, serve_bus, RM_EBADF)},

    [ROW(LINUX_STATUS)] = {.serve = get_linux_status},
    [ROW(PEER_STATUS)] = {.serve = IF(SUPERVISION, supervision_observe, RM_EPERM)},
    [ROW(PEER_RESTART)] = {.serve = IF(SUPERVISION, supervision_restart_peer, RM_EPERM)},
    [ROW(POWER)] = {.serve = IF(SUPERVISION, supervision_use_power, RM_EPERM)},
};

static const struct syscall *find_syscall(uint64_t number)
{
    static const struct syscall unknown;
    const uint64_t count = sizeof syscalls / sizeof *syscalls;
    uint64_t row = number - RM_SYS_EXIT;

    return row < count ? &syscalls[index_nospec(row, count)] : &unknown;
}

static void begin_work(struct enclave *enclave, work_function function)
{
    if (WITH_THREADS && enclave->threads) {
        if (enclave->work.active) {
            enclave->context.x[0] = (uint64_t)-RM_EBUSY;
            return;
        }
        enclave->threads->worker = enclave->threads->loaded;
    }
    work_begin(&enclave->work, function, enclave, &enclave->context.x[0]);
}

enum outcome syscall_handle(struct enclave *enclave)
{
    uint64_t *x = enclave->context.x;
    const struct syscall *call = find_syscall(x[8]);

    if (enclave->signals.fault_jobs_left && !call->in_fault_handler)
        return OUTCOME_EXITED;
    if (WITH_THREADS && call->on_own_time && is_on_borrowed_time(enclave->threads))
        return threads_put_off_call(enclave);
    if (call->work)
        begin_work(enclave, call->work);
    else if (call->reschedule)
        return call->reschedule(enclave);
    else if (call->serve)
        x[0] = (uint64_t)call->serve(enclave);
    else
        x[0] = (uint64_t)(call->refusal ? -call->refusal : -RM_ENOSYS);
    return OUTCOME_CONTINUE;
}

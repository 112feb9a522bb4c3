/* The system calls that depend on the description. */
#include <errno.h>
#include <ringmaster.h>
#include <string.h>

#include <ringmaster/abi/attestation.h>

#include "../../lib/kernel.h"
#include "features/atomic.h"
#include "features/vault.h"
#include "system.h"

static _Thread_local enum section_state section;
static struct rm_statement statement;

static int64_t channel_call(enum rm_syscall number, uint64_t *x)
{
    if (x[0] >= rm_host_self->port_count)
        return -RM_EBADF;
    struct port *port = &rm_host_self->ports[x[0]];

    if (number == RM_SYS_CHANNEL_SEND)
        return channels_send(port, x, rm_host_job_number(), rm_counter());
    return number == RM_SYS_CHANNEL_RECEIVE ? channels_receive(port, x) : channels_read(port, x);
}

/* It only holds signals back, since other enclaves have cores of their own here. */
static int64_t begin_section(void)
{
    if (!rm_host_self->has_atomic)
        return -RM_EPERM;
    if (section == SECTION_OPEN)
        return -RM_EBUSY;
    section = SECTION_OPEN;
    rm_host_hold_signals();
    return 0;
}

static void cut_section(void)
{
    if (section != SECTION_OPEN)
        return;
    section = SECTION_CUT;
    rm_host_release_signals();
}

static int64_t end_section(void)
{
    enum section_state state = section;

    cut_section();
    section = SECTION_NONE;
    return state == SECTION_OPEN ? 0 : state == SECTION_CUT ? -RM_ETIMEDOUT : -RM_EINVAL;
}

/* Its hashes and its signature are zeros, so no verifier accepts it. */
static int64_t attest(const uint64_t *x)
{
    if (!rm_host_self->may_attest)
        return -RM_EPERM;
    statement = (struct rm_statement){.magic = RM_STATEMENT_MAGIC};
    memcpy(statement.enclave, rm_host_self->name, strlen(rm_host_self->name));
    memcpy(statement.nonce, x, sizeof statement.nonce);
    return 0;
}

static int64_t read_statement(uint64_t *x)
{
    if (x[0] > sizeof statement - RM_CHUNK)
        return -RM_EINVAL;
    memcpy(&x[1], (const char *)&statement + x[0], RM_CHUNK);
    return 0;
}

/* It differs as a real one does, and is no secret. */
static int64_t give_key(uint64_t *x)
{
    uint8_t *key = memmove(&x[1], x, RM_CHUNK);

    for (size_t i = 0; rm_host_self->name[i]; i++)
        key[RM_CHUNK - 1 - i % RM_CHUNK] ^= (uint8_t)rm_host_self->name[i];
    return rm_host_self->has_keys ? 0 : -RM_EPERM;
}

static int64_t raise_counter(const uint64_t *x)
{
    static uint64_t counters[VAULT_COUNTERS];

    if (x[0] >= rm_host_self->counter_count || x[1] > INT64_MAX)
        return x[1] > INT64_MAX ? -RM_ERANGE : -RM_EBADF;
    if (x[1] > counters[x[0]])
        counters[x[0]] = x[1];
    return (int64_t)counters[x[0]];
}

static int64_t child_call(enum rm_syscall number, enum rm_host_request request, uint64_t *x)
{
    return rm_host_is_supervised() ? rm_host_ask(request, x) : rm_host_call(number, x);
}

static int64_t serve(enum rm_syscall number, uint64_t *x)
{
    switch (number) {
    case RM_SYS_YIELD:
    case RM_SYS_WAIT:
        cut_section();
        return rm_host_yield(number, x);
    case RM_SYS_TAKE_EVENTS:
        return rm_host_call(number, x) | (rm_host_has_input() ? RM_EVENT_INPUT : 0);
    case RM_SYS_FAULT_HANDLER:
        return rm_host_set_fault_handler(x);
    case RM_SYS_NAME:
        return names_tell(&rm_host_self->names, x);
    case RM_SYS_CHANNEL_SEND:
    case RM_SYS_CHANNEL_RECEIVE:
    case RM_SYS_CHANNEL_READ:
        return channel_call(number, x);
    case RM_SYS_DEVICE_OPEN:
        return rm_host_device_open(x);
    case RM_SYS_DEVICE_READ:
    case RM_SYS_DEVICE_WRITE:
    case RM_SYS_DEVICE_ERRORS:
        return rm_host_device_call(number, x);
    case RM_SYS_REGISTERS:
        return rm_host_access_registers(x);
    case RM_SYS_WINDOW:
        return rm_host_describe_window(x);
    case RM_SYS_BUS_SUBMIT:
    case RM_SYS_BUS_RESULT:
        return rm_host_bus_call(number, x);
    case RM_SYS_SPAWN:
        return child_call(number, RM_HOST_SPAWN, x);
    case RM_SYS_SIGNAL_CHILD:
        return child_call(number, RM_HOST_SIGNAL, x);
    case RM_SYS_REAP:
        return child_call(number, RM_HOST_REAP, x);
    case RM_SYS_ATOMIC_BEGIN:
        return begin_section();
    case RM_SYS_ATOMIC_END:
        return end_section();
    case RM_SYS_ATTEST:
        return attest(x);
    case RM_SYS_STATEMENT:
        return read_statement(x);
    case RM_SYS_KEY:
        return give_key(x);
    case RM_SYS_COUNTER:
        return raise_counter(x);
    case RM_SYS_TASKS_START:
        return rm_host_tasks_start();
    case RM_SYS_LOCK:
        return rm_host_task_lock(x[0]);
    case RM_SYS_UNLOCK:
        return rm_host_task_unlock(x[0]);
    case RM_SYS_TASK_LEND:
        return rm_host_task_lend(x);
    case RM_SYS_TASKS_RECALL:
        return rm_host_tasks_recall();
    default:
        return rm_host_call(number, x);
    }
}

int64_t rm_host_dispatch(enum rm_syscall number, uint64_t *x)
{
    int error = errno;

    if (rm_host_has_faulted)
        return rm_host_call_after_fault(number, x);
    rm_host_enter_kernel();
    int64_t status = serve(number, x);

    rm_host_leave_kernel();
    errno = error;
    return status;
}

#include "kernel/system.h"

static void work_main(struct work *work, work_function function, void *subject, uint64_t *result)
{
    int64_t status = function(subject);

    cpu_mask_interrupts();
    if (result)
        *result = (uint64_t)status;
    work->active = false;
    cpu_leave_context();
}

// NOLINTNEXTLINE(readability-non-const-parameter): work_main writes to it
void work_begin(struct work *work, work_function function, void *subject, uint64_t *result)
{
    struct user_context *context = &work->context;

    context->x[0] = (uintptr_t)work;
    context->x[1] = (uintptr_t)function;
    context->x[2] = (uintptr_t)subject;
    context->x[3] = (uintptr_t)result;
    context->pc = (uintptr_t)work_main;
    context->sp = (uintptr_t)work->stack + sizeof work->stack;
    context->pstate = preemptible_pstate() | PSTATE_PRIVILEGED;
    work->has_remapped = false;
    work->active = true;
}

bool work_run(struct work *work)
{
    if (cpu_run_user(&work->context) == TRAP_INTERRUPT)
        return false;
    if (cpu_trap_is_syscall())
        return true;
    /* Such as from a console whose clock has stopped. The work goes on without that access. */
    if (!cpu_trap_is_bus_error())
        cpu_unexpected_trap();
    work->context.pc += sizeof(uint32_t);
    return true;
}

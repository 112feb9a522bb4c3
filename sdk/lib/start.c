/* This is the program's entry point, which runs the constructors and main, and then exits. */
#include <ringmaster.h>
#include <string.h>

#include "fault_flush.h"
#include "kernel.h"

#define OUTPUT_LOST 74 /* EX_IOERR */

typedef void (*hook)(void);

extern const hook rm_constructors[], rm_constructors_end[], rm_destructors[], rm_destructors_end[];

int main(int argc, char **argv, char **envp);
_Noreturn void rm_start(int argc, char **argv, uint64_t restart_count);

static char **environment;
static uint64_t restarts;

void rm_start(int argc, char **argv, uint64_t restart_count)
{
    restarts = restart_count;
    environment = argv + argc + 1;
    for (const hook *next = rm_constructors; next != rm_constructors_end; next++)
        (*next)();
    rm_exit(main(argc, argv, environment));
}

uint64_t rm_restarts(void)
{
    return restarts;
}

const char *rm_getenv(const char *name)
{
    size_t length = strlen(name);

    for (char **entry = environment; *entry; entry++)
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return *entry + length + 1;
    return NULL;
}

void rm_exit(int status)
{
    /* This is static, so that a destructor which exits doesn't start them over. */
    static const hook *remaining = rm_destructors_end;

    while (remaining != rm_destructors)
        (*--remaining)();
    rm_syscall(RM_SYS_EXIT, (uint64_t[RM_SYSCALL_REGISTERS]){(uint64_t)status, RM_IF_SUPERVISED});
    /* The program is over, so nothing is delayed if Linux never takes its remaining output. */
    while (rm_print_flush())
        rm_wait_period();
    if (status == 0 && rm_print_has_failed)
        status = OUTPUT_LOST;
    rm_syscall(RM_SYS_EXIT, (uint64_t[RM_SYSCALL_REGISTERS]){(uint64_t)status});
    __builtin_trap();
}

void rm_abort(enum rm_failure failure, const void *caller)
{
    rm_trap(failure, caller);
}

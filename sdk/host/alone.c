/* An enclave that belongs to no system. */
#include "host.h"

void rm_host_join_system(void)
{
}

int64_t rm_host_dispatch(enum rm_syscall number, uint64_t *x)
{
    return rm_host_call(number, x);
}

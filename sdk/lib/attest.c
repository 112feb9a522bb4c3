#include <ringmaster/attest.h>

#include <string.h>

#include "exclusion.h"
#include "kernel.h"

int rm_attest(const uint8_t nonce[RM_NONCE_SIZE], struct rm_statement *statement)
{
    RM_EXCLUSIVE;
    uint64_t x[RM_SYSCALL_REGISTERS] = {0};

    memcpy(x, nonce, RM_NONCE_SIZE);
    int status = (int)rm_syscall(RM_SYS_ATTEST, x);

    for (size_t offset = 0; status == 0 && offset < sizeof *statement; offset += RM_CHUNK) {
        x[0] = offset;
        status = (int)rm_syscall(RM_SYS_STATEMENT, x);
        memcpy((char *)statement + offset, &x[1], RM_CHUNK);
    }
    return status;
}

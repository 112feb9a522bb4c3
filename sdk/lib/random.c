#include <ringmaster.h>
#include <string.h>

#include "exclusion.h"
#include "kernel.h"

int rm_random(void *buffer, size_t size)
{
    for (size_t done = 0; done < size; done += RM_RANDOM_CHUNK) {
        RM_EXCLUSIVE;
        uint64_t x[RM_SYSCALL_REGISTERS] = {0};
        int status = (int)rm_syscall(RM_SYS_RANDOM, x);

        if (status < 0)
            return status;
        memcpy((char *)buffer + done, &x[1],
               size - done < RM_RANDOM_CHUNK ? size - done : RM_RANDOM_CHUNK);
    }
    return 0;
}

#include "names.h"

#include <ringmaster.h>
#include <string.h>

#include "kernel.h"

int rm_look_up(enum rm_name kind, const char *name)
{
    size_t size = strlen(name) + 1;
    size_t offset = 0;

    for (uint64_t index = 0;;) {
        uint64_t x[RM_SYSCALL_REGISTERS] = {index, offset};
        int handle = (int)rm_syscall(RM_SYS_NAME, x);
        size_t chunk = size - offset < RM_CHUNK ? size - offset : RM_CHUNK;

        if (handle < 0)
            return -RM_ENOENT;
        if (x[1] != kind || memcmp(&x[2], name + offset, chunk) != 0) {
            index++;
            offset = 0;
            continue;
        }
        offset += chunk;
        if (offset == size)
            return handle;
    }
}

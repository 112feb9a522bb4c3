#include "features/names.h"

#include <string.h>

#include <ringmaster/abi/errors.h>
#include <ringmaster/abi/syscalls.h>

#include "portable/bounds.h"

int64_t names_tell(const struct names *names, uint64_t *x)
{
    uint64_t offset = x[1];

    if (x[0] >= names->count)
        return -RM_ENOENT;
    const struct name *name = &names->all[index_nospec(x[0], names->count)];

    if (offset > name->length)
        return -RM_EINVAL;
    offset = index_nospec(offset, name->length + 1);
    uint64_t left = name->length - offset;

    x[1] = name->kind;
    x[2] = x[3] = x[4] = x[5] = 0;
    memcpy(&x[2], name->text + offset, left < RM_CHUNK ? left : RM_CHUNK);
    return name->handle;
}

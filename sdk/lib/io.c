#include <ringmaster.h>
#include <ringmaster/abi/memory.h>

#include "exclusion.h"
#include "pins.h"
#include "requests.h"
#include "shared.h"

int rm_submit_share(size_t size, uint64_t user_data)
{
    if (size == 0 || size > INT32_MAX)
        return -RM_EINVAL;
    struct rm_sqe sqe = rm_share_command((uint32_t)RM_WHOLE_PAGES(size));

    sqe.user_data = user_data;
    return rm_request_memory(sqe);
}

__attribute__((weak)) bool rm_needs_pin(const void *buffer)
{
    (void)buffer;
    return false;
}

static int request(const struct rm_sqe *sqe, const void *buffer, size_t size)
{
    RM_EXCLUSIVE;
    return rm_needs_pin(buffer) ? -RM_EFAULT : rm_request(RM_CLIENT_PROGRAM, *sqe, buffer, size);
}

int rm_submit_open(const char *path, int flags, unsigned mode, uint64_t user_data)
{
    struct rm_sqe sqe = {
        .opcode = RM_OP_OPENAT,
        .fd = RM_AT_FDCWD,
        .len = mode,
        .op_flags = (uint32_t)flags,
        .user_data = user_data,
    };

    /* Linux could move the path's end as we looked for it, so only its start is checked. */
    return request(&sqe, path, 1);
}

static int transfer(uint8_t opcode, int fd, const void *buffer, size_t size, uint64_t offset,
                    uint64_t user_data)
{
    struct rm_sqe sqe = {
        .opcode = opcode,
        .fd = fd,
        .off = offset,
        .len = (uint32_t)size, /* no region is larger, so a larger size is refused */
        .user_data = user_data,
    };

    return request(&sqe, buffer, size);
}

int rm_submit_read(int fd, void *buffer, size_t size, uint64_t offset, uint64_t user_data)
{
    return transfer(RM_OP_READ, fd, buffer, size, offset, user_data);
}

int rm_submit_write(int fd, const void *buffer, size_t size, uint64_t offset, uint64_t user_data)
{
    return transfer(RM_OP_WRITE, fd, buffer, size, offset, user_data);
}

int rm_submit_close(int fd, uint64_t user_data)
{
    struct rm_sqe sqe = {.opcode = RM_OP_CLOSE, .fd = fd, .user_data = user_data};

    return request(&sqe, NULL, 0);
}

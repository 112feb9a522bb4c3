/* These marshal an entry's arguments to shared memory and back. */
#include <string.h>

#include "entry.h"
#include "exclusion.h"
#include "pool.h"
#include "shared.h"

void rm_entry_prepare(struct rm_entry *entry, const struct rm_operation *operation, uint8_t opcode,
                      int fd, int32_t max_result)
{
    entry->request.sqe = (struct rm_sqe){.opcode = opcode, .fd = fd};
    entry->request.call = NULL;
    entry->request.max_result = max_result;
    entry->operation = operation;
    entry->out[0] = entry->out[1] = NULL;
    entry->shots = 0;
    entry->result = 0;
}

uint64_t rm_entry_buffer(struct rm_entry *entry, const void *buffer, size_t size)
{
    RM_EXCLUSIVE;
    uint64_t address = 0;

    if (size &&
        (rm_buffers_translate(buffer, size, &address) || rm_pin(&entry->pins, buffer, size)))
        entry->result = -RM_EFAULT;
    return address;
}

void rm_entry_prepare_transfer(struct rm_entry *entry, const struct rm_operation *operation,
                               uint8_t opcode, int fd, const void *buffer, size_t size)
{
    /* No region is larger than these hold, so a larger size is refused. */
    rm_entry_prepare(entry, operation, opcode, fd, (int32_t)size);
    entry->request.sqe.len = (uint32_t)size;
    entry->request.sqe.addr = rm_entry_buffer(entry, buffer, size);
}

void rm_entry_vector(struct rm_entry *entry, const struct rm_iovec *iov, size_t count,
                     struct rm_proxy_iovec *translated)
{
    uint64_t total = 0;

    for (size_t i = 0; i < count && count <= RM_MAX_IOVECS; i++) {
        struct rm_iovec part;

        /* The program may keep them in shared memory. */
        rm_copy_from_shared(&part, &iov[i], sizeof part);

        uint64_t address = rm_entry_buffer(entry, part.iov_base, part.iov_len);

        if (entry->result)
            return;
        total += part.iov_len;
        if (translated)
            translated[i] = (struct rm_proxy_iovec){address, part.iov_len};
    }
    if (count > RM_MAX_IOVECS || total > INT32_MAX)
        entry->result = -RM_EINVAL;
    entry->request.max_result = (int32_t)total;
}

int rm_entry_alloc_scratch(struct rm_entry *entry, size_t size)
{
    int status = rm_pool_alloc(size, &entry->scratch);

    if (status < 0)
        return status;
    entry->scratch_size = (uint32_t)size;
    return rm_buffers_translate(entry->scratch, size, &entry->scratch_address);
}

void rm_entry_free_scratch(struct rm_entry *entry)
{
    if (entry->scratch)
        rm_pool_free(entry->scratch, entry->scratch_size);
    entry->scratch = NULL;
}

void rm_copy_from_shared(void *to, const void *shared, size_t size)
{
    memcpy(to, shared, size);
    __asm__ volatile("" : : "r"(to) : "memory");
}

int rm_address_to_shared(struct rm_shared_address *shared, const struct rm_address *address)
{
    uint32_t size;

    rm_copy_from_shared(&size, &address->size, sizeof size);
    if (size > sizeof shared->bytes)
        return -RM_EINVAL;
    memcpy(shared->bytes, &address->local, size);
    return (int)size;
}

int rm_address_from_shared(struct rm_address *address, const struct rm_shared_address *shared,
                           uint32_t size)
{
    if (size > sizeof shared->bytes)
        return -RM_EPROTO;
    if (address) {
        memset(address, 0, sizeof *address);
        address->size = size;
        rm_copy_from_shared(&address->local, shared->bytes, size);
    }
    return 0;
}

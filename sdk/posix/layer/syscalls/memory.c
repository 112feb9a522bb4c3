/* The secure OS provides all memory, out of the enclave's `memory`, and never pages it. */
#include <string.h>
#include <sys/mman.h>

#include "../../../lib/kernel.h"
#include "../call/frame.h"
#include "../core/enclave_limits.h"
#include "../io/mapping.h"

static bool is_from_a_file(const void *address, size_t size)
{
    ENTER_SYSCALL;
    return file_mappings && file_mappings->overlap(address, size);
}

long rm_sys_mprotect(void *address, size_t size, int protection)
{
    enum rm_access access = protection & PROT_READ ? RM_ACCESS_READ : RM_ACCESS_NONE;

    if (protection & PROT_EXEC)
        return -EACCES;
    return rm_memory_protect(address, size, protection & PROT_WRITE ? RM_ACCESS_WRITE : access);
}

long rm_sys_mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    bool has_file = !(flags & MAP_ANONYMOUS);

    /* Sharing a file's pages would let Linux change them, or stall a load from them. */
    if (has_file && ((flags & MAP_TYPE) != MAP_PRIVATE || !file_mappings))
        return -ENODEV;
    if (flags & (MAP_FIXED | MAP_FIXED_NOREPLACE))
        return -EINVAL;
    if (protection & PROT_EXEC)
        return -EACCES;
    int status = rm_memory_map(size, &address);

    if (status == 0 && has_file && (status = file_mappings->fill(address, size, fd, offset)) < 0)
        rm_memory_unmap(address, size);
    if (status == 0 && !(protection & PROT_WRITE))
        rm_sys_mprotect(address, size, protection);
    return status < 0 ? status : (long)address;
}

long rm_sys_munmap(void *address, size_t size)
{
    ENTER_SYSCALL;
    int status = rm_memory_unmap(address, size);

    if (status == 0 && file_mappings)
        file_mappings->forget(address, size);
    return status;
}

/* No mapping is shared, so there is nothing to write back. */
long rm_sys_msync(void *address, size_t size, int flags)
{
    (void)size;
    return (uintptr_t)address % RM_PAGE_SIZE || flags & ~(MS_ASYNC | MS_SYNC | MS_INVALIDATE)
               ? -EINVAL
               : 0;
}

long rm_sys_mremap(void *address, size_t size, size_t new_size, int flags)
{
    size_t had = RM_WHOLE_PAGES(size), kept = RM_WHOLE_PAGES(new_size);

    if (!kept || flags & ~MREMAP_MAYMOVE)
        return -EINVAL;
    if (kept <= had) {
        long status = kept < had ? rm_sys_munmap((char *)address + kept, had - kept) : 0;

        return status < 0 ? status : (long)address;
    }
    /* pthread_getattr_np finds the stack's end by the first page that doesn't say ENOMEM. */
    if ((uintptr_t)address - RM_STACK_FLOOR < RM_STACK_TOP - limits()->stack - RM_STACK_FLOOR)
        return -EFAULT;
    /* The new pages would have to come from the file, which may have been closed. */
    if (!flags || is_from_a_file(address, size))
        return -ENOMEM;
    RM_EXCLUSIVE;
    uint64_t x[RM_SYSCALL_REGISTERS] = {new_size, (uintptr_t)address, size};
    long status = rm_syscall(RM_SYS_MEMORY_MAP, x);

    return status < 0 ? status : (long)x[1];
}

long rm_sys_madvise(void *address, size_t size, int advice)
{
    /* A file's pages would come back from the file, and not as zeroes. */
    if (advice == MADV_DONTNEED && !is_from_a_file(address, size))
        memset(address, 0, RM_WHOLE_PAGES(size));
    return 0;
}

/* The break never moves, so malloc maps what it needs. */
long rm_sys_brk(void)
{
    return 0;
}

long rm_sys_mlock(void)
{
    return 0;
}

long rm_sys_munlock(void) __attribute__((alias("rm_sys_mlock")));
long rm_sys_mlockall(void) __attribute__((alias("rm_sys_mlock")));
long rm_sys_munlockall(void) __attribute__((alias("rm_sys_mlock")));

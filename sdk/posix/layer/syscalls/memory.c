/* The secure OS provides all memory, out of the enclave's `memory`, and never pages it. */
#include <string.h>
#include <sys/mman.h>

#include "../../../lib/kernel.h"
#include "../call/frame.h"
#include "../core/enclave_limits.h"
#include "../io/mapping.h"

/* An enclave has nothing mapped from here on. */
#define ADDRESS_LIMIT (2 * RM_IMAGE_BASE)

static bool is_from_a_file(const void *address, size_t size)
{
    ENTER_SYSCALL;
    return file_mappings && file_mappings->overlap(address, size);
}

long rm_sys_mprotect(void *address, size_t size, int protection)
{
    if (protection & PROT_EXEC)
        return -EACCES;
    return rm_memory_protect(address, size, access_for(protection));
}

long rm_sys_mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    if (flags & (MAP_FIXED | MAP_FIXED_NOREPLACE))
        return -EINVAL;
    if (protection & PROT_EXEC)
        return -EACCES;
    if (!(flags & MAP_ANONYMOUS))
        return file_mappings            ? file_mappings->map(size, protection, flags, fd, offset)
               : (unsigned)fd < MAX_FDS ? -ENODEV
                                        : -EBADF;
    int status = rm_memory_map(size, &address);

    if (status == 0 && !(protection & PROT_WRITE))
        rm_sys_mprotect(address, size, protection);
    return status < 0 ? status : (long)address;
}

long rm_sys_munmap(void *address, size_t size)
{
    ENTER_SYSCALL;
    return file_mappings ? file_mappings->unmap(address, size) : rm_memory_unmap(address, size);
}

/* No mapping is shared with Linux, so there is nothing to write back. */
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

/* Every page is locked already, so these only check their arguments. */
long rm_sys_mlock(const void *address, size_t size)
{
    uintptr_t start = (uintptr_t)address;

    if (start + size < start)
        return -EINVAL;
    return size && (start < RM_IMAGE_BASE || start + size > ADDRESS_LIMIT) ? -ENOMEM : 0;
}

long rm_sys_munlock(const void *address, size_t size) __attribute__((alias("rm_sys_mlock")));

long rm_sys_mlockall(int flags)
{
    bool is_known = !(flags & ~(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT));

    return is_known && flags & (MCL_CURRENT | MCL_FUTURE) ? 0 : -EINVAL;
}

long rm_sys_munlockall(void)
{
    return 0;
}

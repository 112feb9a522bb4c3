#include "mapping.h"

#include "descriptor.h"
#include "read.h"
#include "stat.h"
#include "turn.h"

#define MAX_MAPPINGS 32

/* An entry is free while its range is empty. */
static struct range {
    uintptr_t start, end;
} ranges[MAX_MAPPINGS];

const struct file_mappings *file_mappings;
const struct shared_objects *shared_objects;

static struct range range_of(const void *pages, size_t size)
{
    return (struct range){(uintptr_t)pages, (uintptr_t)pages + RM_WHOLE_PAGES(size)};
}

static bool remember(struct range range)
{
    for (struct range *each = ranges; each < ranges + MAX_MAPPINGS; each++) {
        if (each->start >= each->end) {
            *each = range;
            return true;
        }
    }
    return false;
}

static bool ranges_overlap(struct range a, struct range b)
{
    return larger(a.start, b.start) < smaller(a.end, b.end);
}

static void forget(const void *pages, size_t size)
{
    struct range gone = range_of(pages, size);

    for (struct range *each = ranges; each < ranges + MAX_MAPPINGS; each++) {
        if (!ranges_overlap(*each, gone))
            continue;
        struct range tail = {gone.end, each->end};

        each->end = gone.start;
        if (tail.start < tail.end)
            remember(tail);
    }
}

static bool overlap(const void *pages, size_t size)
{
    for (const struct range *each = ranges; each < ranges + MAX_MAPPINGS; each++)
        if (ranges_overlap(*each, range_of(pages, size)))
            return true;
    return shared_objects && shared_objects->overlap(pages, size);
}

struct copy {
    char *pages;
    size_t size;
    uint64_t offset;
};

static long read_pages(struct file *file, void *context)
{
    const struct copy *copy = context;
    long count = 0;

    /* Only a read of nothing is the file's end: a short one may hide an error. */
    for (size_t done = 0; done < copy->size; done += (size_t)count) {
        struct cursor to = {.part = &(struct iovec){copy->pages + done, copy->size - done},
                            .left = smaller(copy->size - done, MAX_TRANSFER)};

        if ((count = file_read(file, &to, copy->offset + done, 0)) <= 0)
            return count;
    }
    return 0;
}

static long map_copy(struct file *file, size_t size, int protection, uint64_t offset)
{
    void *pages;
    int status = rm_memory_map(size, &pages);

    if (status < 0)
        return status;
    size = RM_WHOLE_PAGES(size);
    if (file->kind == KIND_SHARED_MEMORY)
        shared_objects->copy(file, pages, size, offset);
    else
        status = (int)in_turn(file, O_RDONLY, read_pages, &(struct copy){pages, size, offset});
    if (status == 0 && !remember(range_of(pages, size)))
        status = -ENOMEM;
    if (status < 0)
        rm_memory_unmap(pages, size);
    else if (!(protection & PROT_WRITE))
        rm_memory_protect(pages, size, access_for(protection));
    return status < 0 ? status : (long)pages;
}

static long try_map(size_t size, int protection, bool is_shared, int fd, uint64_t offset)
{
    ENTER_SYSCALL;
    struct file *file = fd_get(fd);
    int status = file && !(file->flags & O_PATH) ? file_classify(file) : -EBADF;

    if (status < 0)
        return status;
    if (!file_allows(file, O_RDONLY) ||
        (is_shared && protection & PROT_WRITE && !file_allows(file, O_WRONLY)))
        return -EACCES;
    if (file->kind == KIND_SHARED_MEMORY && is_shared)
        return shared_objects->share(file, size, offset);
    /* Sharing a file's pages would let Linux change them, or stall a load from them. */
    if (is_shared || (file->kind != KIND_REGULAR && file->kind != KIND_SHARED_MEMORY))
        return -ENODEV;
    return map_copy(file, size, protection, offset);
}

static long map(size_t size, int protection, int flags, int fd, off_t offset)
{
    int type = flags & MAP_TYPE;
    long result;

    if (!size || offset < 0 || offset % RM_PAGE_SIZE || (type != MAP_SHARED && type != MAP_PRIVATE))
        return -EINVAL;
    if (size > (uint64_t)(INT64_MAX - offset))
        return size > INT64_MAX ? -ENOMEM : -EOVERFLOW;
    /* Programs don't expect a signal to make mmap fail. */
    do
        result = try_map(size, protection, type == MAP_SHARED, fd, (uint64_t)offset);
    while (result == -EINTR);
    return result;
}

static int unmap(void *pages, size_t size)
{
    if (shared_objects && shared_objects->overlap(pages, size))
        return (uintptr_t)pages % RM_PAGE_SIZE ? -EINVAL : shared_objects->unshare(pages, size);
    int status = rm_memory_unmap(pages, size);

    if (status == 0)
        forget(pages, size);
    return status;
}

void mappings_enable(void)
{
    static const struct file_mappings operations = {map, unmap, overlap};

    file_mappings = &operations;
}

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
    return false;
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

static int copy_in(int fd, struct copy *copy)
{
    ENTER_SYSCALL;
    struct file *file = fd_get(fd);
    long status = file && !(file->flags & O_PATH) ? file_classify(file) : -EBADF;

    if (status < 0)
        return (int)status;
    if (!file_allows(file, O_RDONLY))
        return -EACCES;
    status = file->kind == KIND_REGULAR ? in_turn(file, O_RDONLY, read_pages, copy) : -ENODEV;
    return status < 0 || remember(range_of(copy->pages, copy->size)) ? (int)status : -ENOMEM;
}

static int fill(void *pages, size_t size, int fd, off_t offset)
{
    if (offset < 0 || offset % RM_PAGE_SIZE || size > (uint64_t)(INT64_MAX - offset))
        return -EINVAL;
    struct copy copy = {pages, RM_WHOLE_PAGES(size), (uint64_t)offset};
    int status;

    /* Programs don't expect a signal to make mmap fail. */
    while ((status = copy_in(fd, &copy)) == -EINTR) {
    }
    return status;
}

void mappings_enable(void)
{
    static const struct file_mappings operations = {fill, forget, overlap};

    file_mappings = &operations;
}

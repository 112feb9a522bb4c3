/*
 * A page of the heap has one address, so every shared mapping of an object is its pages themselves.
 * They stay writable, and can't move while they are mapped.
 */
#include <sys/mman.h>

#include "../../lib/kernel.h"
#include "../layer/io/descriptor.h"
#include "../layer/io/mapping.h"
#include "named.h"

struct object {
    struct named named;
    uint8_t *pages;
    /* The bytes from `length` up to `capacity` are zeroes. */
    size_t length, capacity;
    /* This counts a page once for each mapping that has it. Together they hold one reference. */
    size_t mapped_pages;
};

static void destroy(struct named *named)
{
    struct object *object = (struct object *)named;

    if (object->capacity)
        rm_memory_unmap(object->pages, object->capacity);
}

static struct name_space objects = {.destroy = destroy};

static struct object *object_of(const struct file *file)
{
    return (struct object *)named_of(file);
}

static int reserve(struct object *object, uint64_t size)
{
    uint64_t x[RM_SYSCALL_REGISTERS] = {size, (uintptr_t)object->pages, object->capacity};

    if (size <= object->capacity)
        return 0;
    if (object->mapped_pages)
        return -EBUSY;
    if (rm_syscall(RM_SYS_MEMORY_MAP, x) < 0)
        return -ENOSPC;
    object->pages = (uint8_t *)x[1];
    object->capacity = RM_WHOLE_PAGES(size);
    return 0;
}

static int set_length(struct object *object, uint64_t length)
{
    int status = reserve(object, length);

    if (status < 0)
        return status;
    if (length < object->length)
        memset(object->pages + length, 0, object->length - length);
    object->length = length;
    return 0;
}

static long resize(struct file *file, uint64_t length, bool may_shrink)
{
    struct object *object = object_of(file);

    if (!file_allows(file, O_WRONLY))
        return may_shrink ? -EINVAL : -EBADF;
    return set_length(object, may_shrink ? length : larger(length, object->length));
}

static long read_object(struct file *file, struct cursor *to)
{
    const struct object *object = object_of(file);

    if (file->position < object->length)
        file->position += cursor_copy(to, TO_PROGRAM, object->pages + file->position,
                                      object->length - file->position);
    return (long)to->done;
}

static long write_object(struct file *file, struct cursor *from)
{
    long status = resize(file, file->position + from->left, false);

    if (status < 0)
        return status;
    file->position +=
        cursor_copy(from, FROM_PROGRAM, object_of(file)->pages + file->position, from->left);
    return (long)from->done;
}

static int always_ready(struct file *file, int wanted)
{
    (void)file;
    return wanted & (POLL_INPUT | POLL_OUTPUT);
}

static void describe(struct file *file, struct statx *status)
{
    named_describe(file, status);
    status->stx_size = object_of(file)->length;
}

static void close_object(struct file *file)
{
    named_put(named_of(file));
}

static long share(struct file *file, size_t size, uint64_t offset)
{
    struct object *object = object_of(file);

    if (reserve(object, offset + size) < 0)
        return -ENOMEM;
    object->named.references += !object->mapped_pages;
    object->mapped_pages += RM_WHOLE_PAGES(size) / RM_PAGE_SIZE;
    return (long)(object->pages + offset);
}

static void copy(struct file *file, void *pages, size_t size, uint64_t offset)
{
    const struct object *object = object_of(file);

    if (offset < object->length)
        memcpy(pages, object->pages + offset, smaller(size, object->length - offset));
}

static struct object *object_in(const void *pages, size_t size)
{
    for (struct named *each = objects.first; each; each = each->next) {
        struct object *object = (struct object *)each;
        uintptr_t start = (uintptr_t)object->pages;

        if (larger(start, (uintptr_t)pages) <
            smaller(start + object->capacity, saturating_add((uintptr_t)pages, size)))
            return object;
    }
    return NULL;
}

static bool overlaps(const void *pages, size_t size)
{
    return object_in(pages, size);
}

static int unshare_pages(void *pages, size_t size)
{
    struct object *object = object_in(pages, size);
    size_t offset = (uintptr_t)pages - (uintptr_t)object->pages;

    if (offset >= object->capacity || size > object->capacity - offset)
        return -EINVAL;
    if (!object->mapped_pages)
        return 0;
    object->mapped_pages -= smaller(object->mapped_pages, RM_WHOLE_PAGES(size) / RM_PAGE_SIZE);
    if (!object->mapped_pages) {
        rm_memory_protect(object->pages, object->capacity, RM_ACCESS_WRITE);
        named_put(&object->named);
    }
    return 0;
}

static int open_object(const char *name, int flags, unsigned mode)
{
    static const struct local_operations operations = {
        read_object, write_object, always_ready, close_object, describe, resize,
    };
    static const struct shared_objects mappings = {share, copy, overlaps, unshare_pages};

    ENTER_SYSCALL;
    struct named *named;
    int status = fd_is_available() ? named_check_path(&name) : -EMFILE;

    if (status < 0 || (status = named_open(&objects, name, flags, &named)) < 0)
        return status;
    if (!named && !(named = named_create(&objects, name, mode, sizeof(struct object))))
        return -ENOSPC;
    if (flags & O_TRUNC)
        set_length((struct object *)named, 0);
    mappings_enable();
    shared_objects = &mappings;
    return named_install(named, KIND_SHARED_MEMORY, &operations, flags & (O_WRONLY | O_RDWR));
}

/* These replace musl's, which use files in /dev/shm. */
__attribute__((weak)) int shm_open(const char *name, int flags, mode_t mode)
{
    return with_errno(open_object(name, flags, mode));
}

__attribute__((weak)) int shm_unlink(const char *name)
{
    RM_EXCLUSIVE;
    int status = named_check_path(&name);

    return with_errno(status < 0 ? status : named_unlink(&objects, name));
}

#include "named.h"

#include "../layer/io/descriptor.h"
#include "../layer/syscalls/identity.h"

/* Each belongs to the file with the same index. */
static struct named *objects[MAX_FDS];

static int find(const struct name_space *space, const char *name, struct named **object)
{
    *object = space->first;
    if (strnlen(name, NAME_MAX + 1) > NAME_MAX)
        return -ENAMETOOLONG;
    if (!*name)
        return -ENOENT;
    if (strchr(name, '/') || strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
        return -EACCES;
    while (*object && strcmp((*object)->name, name) != 0)
        *object = (*object)->next;
    return 0;
}

int named_open(struct name_space *space, const char *name, int flags, struct named **object)
{
    int access = flags & (O_WRONLY | O_RDWR), status = find(space, name, object);
    unsigned needed =
        (access != O_WRONLY ? S_IRUSR : 0) | (access || flags & O_TRUNC ? S_IWUSR : 0);

    if (status < 0)
        return status;
    if (!*object)
        return flags & O_CREAT ? 0 : -ENOENT;
    if (flags & O_CREAT && flags & O_EXCL)
        return -EEXIST;
    if (needed & ~(*object)->mode)
        return -EACCES;
    (*object)->references++;
    return 0;
}

struct named *named_create(struct name_space *space, const char *name, unsigned mode, size_t size)
{
    void *pages;

    if (rm_memory_map(size, &pages) < 0)
        return NULL;
    struct named *object = pages;

    *object = (struct named){space->first, space, size, 2, mode & ~creation_mask & 0777, ""};
    memcpy(object->name, name, strlen(name));
    return space->first = object;
}

int named_unlink(struct name_space *space, const char *name)
{
    struct named *object;
    int status = find(space, name, &object);

    if (status < 0 || !object)
        return status < 0 ? status : -ENOENT;
    object->name[0] = '\0';
    named_put(object);
    return 0;
}

void named_put(struct named *object)
{
    if (--object->references)
        return;
    struct named **link = &object->space->first;

    while (*link != object)
        link = &(*link)->next;
    *link = object->next;
    if (object->space->destroy)
        object->space->destroy(object);
    rm_memory_unmap(object, object->size);
}

int named_install(struct named *object, enum kind kind, const struct local_operations *operations,
                  int flags)
{
    int fd = local_install(kind, operations, flags | O_CLOEXEC);

    if (fd < 0)
        named_put(object);
    else
        objects[fd_lookup(fd) - files] = object;
    return fd;
}

struct named *named_of(const struct file *file)
{
    return objects[file - files];
}

void named_describe(struct file *file, struct statx *status)
{
    const struct named *object = named_of(file);

    status->stx_mode = (uint16_t)(S_IFREG | object->mode);
    status->stx_nlink = object->name[0] != '\0';
    status->stx_ino = (uintptr_t)object / RM_PAGE_SIZE;
}

int named_check_path(const char **name)
{
    *name += strspn(*name, "/");
    if (!**name || strchr(*name, '/') || strcmp(*name, ".") == 0 || strcmp(*name, "..") == 0)
        return -EINVAL;
    return 0;
}

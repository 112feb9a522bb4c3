/* These replace musl's named semaphores, which are mappings of files in /dev/shm. */
#include <semaphore.h>
#include <stdarg.h>
#include <stddef.h>

#include "named.h"

struct semaphore {
    struct named named;
    sem_t value;
};

static struct name_space semaphores;

static int open_semaphore(const char *name, int flags, unsigned mode, unsigned value,
                          struct named **object)
{
    RM_EXCLUSIVE;
    int status = named_check_path(&name);

    if (status == 0)
        status = named_open(&semaphores, name, O_RDWR | (flags & (O_CREAT | O_EXCL)), object);
    if (status < 0 || *object)
        return status;
    if (value > SEM_VALUE_MAX)
        return -EINVAL;
    if (!(*object = named_create(&semaphores, name, mode, sizeof(struct semaphore))))
        return -ENOSPC;
    return sem_init(&((struct semaphore *)*object)->value, 0, value);
}

__attribute__((weak)) sem_t *sem_open(const char *name, int flags, ...)
{
    unsigned mode = 0, value = 0;
    struct named *object = NULL;
    va_list arguments;

    va_start(arguments, flags);
    if (flags & O_CREAT) {
        mode = va_arg(arguments, unsigned);
        value = va_arg(arguments, unsigned);
    }
    va_end(arguments);
    if (with_errno(open_semaphore(name, flags, mode, value, &object)) < 0)
        return SEM_FAILED;
    return &((struct semaphore *)object)->value;
}

__attribute__((weak)) int sem_close(sem_t *semaphore)
{
    RM_EXCLUSIVE;
    struct named *object = semaphores.first;

    while (object && &((struct semaphore *)object)->value != semaphore)
        object = object->next;
    if (!object || (object->name[0] && object->references == 1))
        return with_errno(-EINVAL);
    named_put(object);
    return 0;
}

__attribute__((weak)) int sem_unlink(const char *name)
{
    RM_EXCLUSIVE;
    int status = named_check_path(&name);

    return with_errno(status < 0 ? status : named_unlink(&semaphores, name));
}

#include "local.h"

#include "descriptor.h"

int local_install(enum kind kind, const struct local_operations *operations, int flags)
{
    OPERATIONS_OF(kind) = operations;
    return fd_install(0, kind, flags);
}

long local_read(struct file *file, struct cursor *to)
{
    const struct local_operations *operations = OPERATIONS_OF(file->kind);
    long result = operations->read ? operations->read(file, to) : -EINVAL;

    /* An eventfd's input is news when it is written. The others' comes unannounced. */
    if (file->kind != KIND_EVENTFD)
        file_notify(file, POLLIN);
    return result;
}

long local_write(struct file *file, struct cursor *from)
{
    const struct local_operations *operations = OPERATIONS_OF(file->kind);
    long result = operations->write ? operations->write(file, from) : -EINVAL;

    if (file->kind == KIND_OWNED_DEVICE && from->left)
        file_notify(file, POLLOUT);
    return result;
}

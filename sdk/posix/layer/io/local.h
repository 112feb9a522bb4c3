/* The layer or the secure OS serves these files, so Linux can neither see nor delay their I/O. */
#ifndef POSIX_LOCAL_H
#define POSIX_LOCAL_H

#include "../call/frame.h"
#include "../core/cursor.h"

#define POLL_INPUT  (POLLIN | POLLRDNORM)
#define POLL_OUTPUT (POLLOUT | POLLWRNORM)

/* A kind of file that lacks `read` or `write` gives EINVAL. */
struct local_operations {
    long (*read)(struct file *file, struct cursor *to);
    long (*write)(struct file *file, struct cursor *from);
    /* Returns the events of poll that hold now. It may leave out those that are not wanted. */
    int (*events)(struct file *file, int wanted);
    /* The rest are optional. This is called when the file's last descriptor is closed. */
    void (*close)(struct file *file);
    /* Changes the attributes, which start as those of a character device. */
    void (*describe)(struct file *file, struct statx *status);
    long (*resize)(struct file *file, uint64_t length, bool may_shrink);
};

/* The call that makes a kind of file fills in its entry, so a program links only those it makes. */
extern const struct local_operations *local_operations[KINDS - KIND_OWNED_DEVICE];

#define OPERATIONS_OF(kind) local_operations[(kind)-KIND_OWNED_DEVICE]

/* Returns a descriptor for a new file of that kind. */
int local_install(enum kind kind, const struct local_operations *operations, int flags);

long local_read(struct file *file, struct cursor *to);
long local_write(struct file *file, struct cursor *from);

/* Tells the next wait_step that what the call waits for comes true at this time, if not before. */
static inline void wake_by(uint64_t time)
{
    uint64_t earlier = current_syscall->wake_time;

    if (time != RM_NEVER)
        current_syscall->wake_time = earlier ? smaller(earlier, time) : time;
}

#endif

/* An eventfd is a counter in the layer, so one thread wakes another without Linux. */
#include <sys/eventfd.h>

#include "../call/wait.h"
#include "../io/descriptor.h"
#include "../io/local.h"

#define MAX_COUNT (UINT64_MAX - 1)

/* Each belongs to the file with the same index. */
static struct counter {
    uint64_t value;
    bool is_semaphore;
} counters[MAX_FDS];

static long read_counter(struct file *file, struct cursor *to)
{
    struct counter *counter = &counters[file - files];
    int status = to->left < sizeof counter->value ? -EINVAL : AWAIT(counter->value);

    if (status < 0)
        return status;
    uint64_t taken = counter->is_semaphore ? 1 : counter->value;

    counter->value -= taken;
    file_notify(file, POLLOUT);
    return cursor_copy(to, TO_PROGRAM, (uint8_t *)&taken, sizeof taken);
}

static long add_to_counter(struct file *file, struct cursor *from)
{
    struct counter *counter = &counters[file - files];
    uint64_t added = 0;

    if (from->left != sizeof added)
        return -EINVAL;
    cursor_copy(from, FROM_PROGRAM, (uint8_t *)&added, sizeof added);
    int status = added > MAX_COUNT ? -EINVAL : AWAIT(added <= MAX_COUNT - counter->value);

    if (status < 0)
        return status;
    counter->value += added;
    file_notify(file, POLLIN);
    return sizeof added;
}

static int counter_events(struct file *file, int wanted)
{
    uint64_t value = counters[file - files].value;

    return wanted & ((value ? POLLIN : 0) | (value < MAX_COUNT ? POLLOUT : 0));
}

long rm_sys_eventfd2(unsigned initial, int flags)
{
    static const struct local_operations operations = {
        .read = read_counter, .write = add_to_counter, .events = counter_events};

    ENTER_SYSCALL;
    if (flags & ~(EFD_SEMAPHORE | EFD_NONBLOCK | EFD_CLOEXEC))
        return -EINVAL;
    int fd = local_install(KIND_EVENTFD, &operations, O_RDWR | (flags & ~EFD_SEMAPHORE));

    if (fd >= 0)
        counters[fd_lookup(fd) - files] = (struct counter){initial, flags & EFD_SEMAPHORE};
    return fd;
}

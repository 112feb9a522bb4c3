#include "device.h"

#include "../../../lib/kernel.h"
#include "../call/wait.h"
#include "descriptor.h"

long device_take(struct file *file, void *bytes, size_t size)
{
    if (!file->has_lookahead)
        return rm_device_read(file->handle, bytes, size);
    *(uint8_t *)bytes = file->lookahead;
    file->has_lookahead = false;
    return 1;
}

static bool has_input(struct file *file)
{
    if (file->has_lookahead)
        return true;
    int count = rm_device_read(file->handle, &file->lookahead, 1);

    file->has_lookahead = count == 1;
    /* An error counts as input, so that the next read reports it. */
    return count != 0;
}

static long read_device(struct file *file, struct cursor *to)
{
    long count = to->left ? AWAIT(has_input(file)) : 0;

    while (count >= 0 && to->left) {
        struct iovec segment = cursor_segment(to);

        if ((count = device_take(file, segment.iov_base, segment.iov_len)) <= 0)
            break;
        cursor_advance(to, (size_t)count);
    }
    return cursor_result(to, count);
}

static long write_device(struct file *file, struct cursor *from)
{
    int status = 0;

    while (status >= 0 && from->left) {
        struct iovec segment = cursor_segment(from);

        status = rm_device_write(file->handle, segment.iov_base, segment.iov_len);
        if (status > 0) {
            cursor_advance(from, (size_t)status);
            /* While the FIFO keeps taking bytes, the job goes on, so that a frame has no gap. */
            current_syscall->idle_since = 0;
            note_io_progress();
        } else if (status == 0) {
            status = wait_step();
        }
    }
    return cursor_result(from, status);
}

static int device_events(struct file *file, int wanted)
{
    return POLL_OUTPUT | (wanted & POLL_INPUT && has_input(file) ? POLL_INPUT : 0);
}

const struct local_operations raw_device = {
    .read = read_device, .write = write_device, .events = device_events};

static long read_random(struct file *file, struct cursor *to)
{
    int status = 0;

    (void)file;
    while (status >= 0 && to->left) {
        struct iovec segment = cursor_segment(to);

        if ((status = rm_random(segment.iov_base, segment.iov_len)) >= 0)
            cursor_advance(to, segment.iov_len);
    }
    return cursor_result(to, status);
}

static long refuse_write(struct file *file, struct cursor *from)
{
    (void)file, (void)from;
    return -EPERM;
}

static int always_ready(struct file *file, int wanted)
{
    (void)file;
    return wanted & (POLL_INPUT | POLL_OUTPUT);
}

static const struct local_operations random_bytes = {
    .read = read_random, .write = refuse_write, .events = always_ready};

static const char *name_in_dev(const char *path)
{
    static const char folder[] = "/dev/";

    return strncmp(path, folder, sizeof folder - 1) == 0 ? path + sizeof folder - 1 : NULL;
}

bool is_owned_device(const char *path)
{
    const char *name = path ? name_in_dev(path) : NULL;

    return name && rm_device_open(name) >= 0;
}

int device_open(const char *path, int flags)
{
    static const char *const streams[STANDARD_STREAMS] = {"stdin", "stdout", "stderr"};
    const char *name = name_in_dev(path);

    if (!name)
        return -ENOENT;
    if (strcmp(name, "urandom") == 0 || strcmp(name, "random") == 0)
        return local_install(KIND_RANDOM, &random_bytes, flags);
    for (int fd = 0; fd < STANDARD_STREAMS; fd++)
        if (strcmp(name, streams[fd]) == 0)
            return fd_lookup(fd) ? (int)fd_control(fd, F_DUPFD, 0) : -EBADF;
    int device = rm_device_open(name);

    /* Once the program has used termios, the entry is the line discipline's. */
    if (!OPERATIONS_OF(KIND_OWNED_DEVICE))
        OPERATIONS_OF(KIND_OWNED_DEVICE) = &raw_device;
    return device < 0 ? -ENOENT : fd_install(device, KIND_OWNED_DEVICE, flags);
}

int device_control_line(const struct file *file, struct line_settings *line)
{
    uint64_t x[RM_SYSCALL_REGISTERS] = {(uint64_t)file->handle, line->bit_rate, line->format};
    int status = file->kind == KIND_OWNED_DEVICE ? (int)rm_syscall(RM_SYS_DEVICE_LINE, x) : -ENODEV;

    *line = (struct line_settings){(uint32_t)x[1], (uint32_t)x[2]};
    return status == -ENODEV ? -ENOTTY : status;
}

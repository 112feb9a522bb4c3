/* ioctl serves terminals, and the few commands that apply to any file. */
#include <sys/ioctl.h>

#include "../core/write_queue.h"
#include "../io/descriptor.h"
#include "../io/device.h"
#include "../io/own_socket.h"
#include "../io/read.h"
#include "../io/rpc.h"
#include "../io/stat.h"
#include "../io/uart_control.h"

/* This is the size of Linux's struct termios, which is a prefix of the C library's. */
#define TERMIOS_SIZE 36

static long control_terminal(struct file *file, unsigned command, struct argument argument)
{
    int status = file_classify(file);

    if (status < 0 || file->kind != KIND_DEVICE)
        return status < 0 ? status : -ENOTTY;
    return PROXY_CALL(RM_CALL_IOCTL, VALUE(file->handle), VALUE(command), argument);
}

long rm_window_size(int fd, void *size)
{
    ENTER_SYSCALL;
    struct file *file = fd_get(fd);

    if (!file)
        return -EBADF;
    bool is_console_like = !file->proxy && file->flags & O_NONBLOCK && file->kind != KIND_REGULAR;
    /* stdio asks this at its first write, to choose its buffering, and must not wait. */
    if (!file_is_local(file) && !is_console_like)
        return control_terminal(file, TIOCGWINSZ, OUT((struct winsize *)size));
    int status = file_is_local(file) ? device_control_line(file, &(struct line_settings){0}) : 0;

    if (status < 0)
        return status;
    memset(size, 0, sizeof(struct winsize));
    return 0;
}

static long count_input(struct file *file, int *count)
{
    if (is_own_socket(file))
        return own_sockets->count_input(file, count);
    if (file->kind > KIND_RANDOM)
        return -ENOTTY;
    if (file_is_local(file)) {
        *count = OPERATIONS_OF(file->kind)->events(file, POLLIN) & POLLIN ? 1 : 0;
        return 0;
    }
    int status = file_classify(file);

    if (status < 0)
        return status;
    if (file->kind == KIND_REGULAR || file->kind == KIND_LISTENER)
        return -ENOTTY;
    if (file_reads_own_pipe(file) && file_peer(file)) {
        *count = (int)smaller(bytes_in_own_pipe(file), INT32_MAX);
        return 0;
    }
    set_blocking_mode(file, false, 0);
    long fionread_count = count_readable(file);

    if (fionread_count < 0)
        return fionread_count;
    /* Others may read a pipe or a device first. */
    if (file->kind == KIND_STREAM_SOCKET)
        file->fionread_count = (uint32_t)fionread_count;
    *count = (int)fionread_count;
    return 0;
}

long rm_sys_ioctl(int fd, unsigned command, void *argument)
{
    ENTER_SYSCALL;
    struct file *file = fd_get(fd);

    if (!file)
        return -EBADF;
    long status = file->kind == KIND_OWNED_DEVICE && command != FIONBIO && command != TIOCGWINSZ
                      ? uart_control(file, command, argument)
                      : -ENOTTY;

    if (status != -ENOTTY)
        return status;
    switch (command) {
    case FIOCLEX:
    case FIONCLEX:
        return fd_control(fd, F_SETFD, command == FIOCLEX ? FD_CLOEXEC : 0);
    case FIONBIO:
        return rm_sys_fcntl(fd, F_SETFL,
                            (file->flags & ~O_NONBLOCK) | (*(int *)argument ? O_NONBLOCK : 0));
    case FIONREAD:
        return count_input(file, argument);
    case TIOCGWINSZ:
        return rm_window_size(fd, argument);
    case TCGETS:
        return control_terminal(file, command, BYTES_OUT(argument, TERMIOS_SIZE));
    case TCSETS:
    case TCSETSW:
    case TCSETSF:
        return control_terminal(file, command, BYTES_IN(argument, TERMIOS_SIZE));
    default:
        return -ENOTTY;
    }
}

/* termios on an owned UART, held against one of Linux's pseudo-terminals. */
#include <ringmaster/abi/uart.h>
#include <sys/ioctl.h>
#include <termios.h>

#include "../../../sdk/lib/kernel.h"
#include "layer.h"

#define UART 1
#define GPIO 2

static struct {
    char input[8192], output[256];
    size_t arrived, taken, sent;
    uint64_t rate, format;
    int busy_looks;
} uart = {.rate = 115200};

static int64_t control_line(uint64_t *x)
{
    if (x[0] != UART || x[1] > 115200)
        return x[0] == UART ? -RM_EDQUOT : -RM_ENODEV;
    if (x[1]) {
        uart.rate = x[1];
        uart.format = x[2];
    }
    x[1] = uart.rate;
    x[2] = uart.format;
    return uart.busy_looks && uart.busy_looks--;
}

WRAP(int64_t, rm_syscall, enum rm_syscall number, uint64_t x[RM_SYSCALL_REGISTERS])
{
    size_t size = x[1] < uart.arrived - uart.taken ? x[1] : uart.arrived - uart.taken;

    switch (number) {
    case RM_SYS_DEVICE_OPEN:
        return !strcmp((char *)x, "uart1") ? UART : !strcmp((char *)x, "gpio1") ? GPIO : -RM_ENOENT;
    case RM_SYS_DEVICE_READ:
        memcpy(&x[1], uart.input + uart.taken, size);
        uart.taken += size;
        return (int64_t)size;
    case RM_SYS_DEVICE_WRITE:
        /* Its FIFO is often full. */
        size = random_below(2);
        memcpy(uart.output + uart.sent, &x[2], size);
        uart.sent += size;
        return (int64_t)size;
    case RM_SYS_DEVICE_LINE:
        return control_line(x);
    default:
        return __real_rm_syscall(number, x);
    }
}

static void arrive(const char *text)
{
    memcpy(uart.input + uart.arrived, text, strlen(text));
    uart.arrived += strlen(text);
}

static struct termios modes_of(int fd)
{
    struct termios modes = {0};

    CHECK_EQUAL(rm_sys_ioctl(fd, TCGETS, &modes), 0);
    return modes;
}

static int open_uart(int flags, cc_t minimum, cc_t time)
{
    int fd = open_file("/dev/uart1", O_RDWR | O_NOCTTY | flags);
    struct termios modes = modes_of(fd);

    modes.c_cc[VMIN] = minimum;
    modes.c_cc[VTIME] = time;
    CHECK_EQUAL(rm_sys_ioctl(fd, TCSETS, &modes), 0);
    return fd;
}

static void random_text(char *text, size_t size)
{
    static const char alphabet[] = "ab\xe9;\r\n\n\x7f\x15\x04";
    size_t length = 1 + random_below(size - 1);

    for (size_t i = 0; i < length; i++)
        text[i] = alphabet[random_below(sizeof alphabet - 1)];
    text[length] = '\0';
}

static void compare_input(int fd, int master, int slave)
{
    char text[30], ours[sizeof text], theirs[sizeof text];
    int our_count, their_count;

    random_text(text, sizeof text);
    arrive(text);
    CHECK_EQUAL(write(master, text, strlen(text)), strlen(text));
    /* The bytes pass through a work queue. poll waits for it, unless it finds some already. */
    poll(&(struct pollfd){slave, POLLIN, 0}, 1, 0);
    /* This takes the lock that the worker holds while it has only a part of them. */
    CHECK_EQUAL(ioctl(slave, FIONREAD, &their_count), 0);
    for (int i = 0; i < 40; i++) {
        size_t size = 1 + random_below(sizeof text);
        struct pollfd watched[] = {{fd, POLLIN, 0}, {slave, POLLIN, 0}};

        SAME(rm_sys_ppoll(watched, 1, &(struct timespec){0}, NULL), poll(watched + 1, 1, 0));
        SAME(rm_sys_ioctl(fd, FIONREAD, &our_count), ioctl(slave, FIONREAD, &their_count));
        SAME(our_count, their_count);
        long count = SAME(rm_sys_read(fd, ours, size), read(slave, theirs, size));

        SAME(memcmp(ours, theirs, count < 0 ? 0 : count), 0);
    }
}

static void compare_output(int fd, int master, int slave)
{
    char text[30], theirs[2 * sizeof text];

    random_text(text, sizeof text);
    uart.sent = 0;
    for (const char *rest = text; *rest;)
        rest += EVENTUALLY(rm_sys_write(fd, rest, strlen(rest)));
    CHECK_EQUAL(write(slave, text, strlen(text)), strlen(text));
    for (size_t have = 0; have < uart.sent;)
        have += read(master, theirs + have, sizeof theirs - have);
    SAME(memcmp(uart.output, theirs, uart.sent), 0);
}

CASE(random_modes_shape_input_and_output_as_on_linux)
{
    int fd = open_uart(O_NONBLOCK, 1, 0), master = posix_openpt(O_RDWR | O_NOCTTY);

    CHECK_EQUAL(unlockpt(master), 0);
    int slave = open(ptsname(master), O_RDWR | O_NOCTTY | O_NONBLOCK);

    for (step = 0; step < 200; step++) {
        struct termios modes = modes_of(fd);

        modes.c_iflag = random_below(UINT16_MAX) & (ISTRIP | INLCR | IGNCR | ICRNL);
        modes.c_oflag = random_below(UINT16_MAX) & (OPOST | ONLCR | OCRNL);
        modes.c_lflag = random_below(2) ? ICANON : 0;
        modes.c_cc[VEOL] = random_below(2) ? ';' : 0;
        modes.c_cc[VMIN] = random_below(4);
        modes.c_cc[VTIME] = random_below(2);
        uart.arrived = uart.taken = 0;
        SAME(rm_sys_ioctl(fd, TCSETSF, &modes), ioctl(slave, TCSETSF, &modes));
        compare_input(fd, master, slave);
        compare_output(fd, master, slave);
    }
}

static void type_one(int signal)
{
    arrive("t");
}

CASE(vmin_and_vtime_decide_when_a_read_returns)
{
    uint64_t start = rm_now_ns();

    CHECK_EQUAL(rm_sys_read(open_uart(0, 0, 0), plenty, 9), 0);
    CHECK_EQUAL(rm_sys_read(open_uart(0, 0, 1), plenty, 9), 0);
    CHECK(rm_now_ns() - start >= 100 * MS);
    CHECK_EQUAL(HASTILY(rm_sys_read(open_uart(0, 5, 1), plenty, 9)), -ETIMEDOUT);
    arrive("ab");
    CHECK_EQUAL(rm_sys_read(open_uart(0, 5, 1), plenty, 9), 2);
    CHECK(rm_now_ns() - start >= 200 * MS);
    start_ticks(type_one, SA_RESTART);
    CHECK(rm_sys_read(open_uart(0, 5, 0), plenty, 99) >= 5);
    CHECK_EQUAL(rm_sys_read(open_uart(0, 200, 0), plenty, 3), 3);
    stop_ticks();
}

CASE(the_line_is_set_and_read_back)
{
    int fd = open_file("/dev/uart1", O_RDWR), count;
    struct termios modes = modes_of(fd);

    CHECK_EQUAL(modes.c_cflag, B115200 | CS8 | CREAD | CLOCAL);
    modes.c_cflag = B9600 | CS7 | PARENB | CSTOPB | CREAD;
    uart.busy_looks = 20;
    CHECK_EQUAL(rm_sys_ioctl(fd, TCSETSW, &modes), 0);
    CHECK(uart.rate == 9600 && !uart.busy_looks);
    CHECK_EQUAL(uart.format, RM_FORMAT_ONE_BIT_FEWER | RM_FORMAT_PARITY | RM_FORMAT_EVEN |
                                 RM_FORMAT_TWO_STOP_BITS);
    CHECK_EQUAL(rm_sys_close(fd), 0);
    fd = open_file("/dev/uart1", O_RDWR | O_NONBLOCK);
    CHECK_EQUAL(modes_of(fd).c_cflag, modes.c_cflag);

    uart.busy_looks = 20;
    CHECK_EQUAL(rm_sys_ioctl(fd, TCSBRK, (void *)1), 0);
    CHECK_EQUAL(uart.busy_looks, 0);
    memset(uart.input, 'x', uart.arrived = 5000);
    CHECK(rm_sys_ioctl(fd, FIONREAD, &count) == 0 && count >= 2000);
    CHECK_EQUAL(rm_sys_ioctl(fd, TCFLSH, (void *)TCIOFLUSH), 0);
    CHECK_EQUAL(rm_sys_read(fd, plenty, 1), -EAGAIN);

    CHECK_EQUAL(rm_sys_ioctl(fd, TIOCGWINSZ, plenty), 0);
    CHECK_EQUAL(rm_sys_faccessat(AT_FDCWD, "/dev/uart1", R_OK | W_OK), 0);
    CHECK_EQUAL(rm_sys_ioctl(open_file("/dev/gpio1", O_RDWR), TIOCGWINSZ, plenty), -ENOTTY);
    CHECK_EQUAL(rm_sys_ioctl(open_file("/dev/gpio1", O_RDWR), TCGETS, plenty), -ENOTTY);
}

CASE(what_cant_be_applied_is_refused_with_its_reason_and_changes_nothing)
{
    int fd = open_file("/dev/uart1", O_RDWR), errors[2];
    struct termios before = modes_of(fd), fast = before, echoing = before;

    CHECK_EQUAL(rm_sys_pipe2(errors, 0), 0);
    CHECK_EQUAL(rm_sys_dup3(errors[1], STDERR_FILENO, 0), STDERR_FILENO);
    fast.c_cflag = B230400 | CS8;
    fast.c_cc[VMIN] = 9;
    echoing.c_cflag = B9600 | CS8;
    echoing.c_lflag = ECHO;
    CHECK_EQUAL(rm_sys_ioctl(fd, TCSETS, &fast), -EINVAL);
    CHECK_EQUAL(rm_sys_ioctl(fd, TCSETS, &echoing), -EINVAL);
    CHECK_EQUAL(rm_sys_ioctl(fd, TIOCMBIC, &(int){TIOCM_DTR}), -EINVAL);
    CHECK(modes_of(fd).c_cflag == before.c_cflag && modes_of(fd).c_cc[VMIN] == 1);
    CHECK(rm_sys_read(errors[0], plenty, MIB) > 0);
    CHECK(strstr(plenty, "`bit_rate`") && strstr(plenty, "ECHO") && strstr(plenty, "DTR"));
}

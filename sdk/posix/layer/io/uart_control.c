#include "uart_control.h"

#include <ringmaster/abi/uart.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "../call/wait.h"
#include "descriptor.h"
#include "terminal.h"
#include "write.h"

/* The C library's headers lack these parts of Linux's termios2, which takes any speed. */
#define GET_MODES             _IOR('T', 0x2a, struct terminal_modes)
#define SET_MODES             _IOW('T', 0x2b, struct terminal_modes)
#define SET_MODES_AFTER_DRAIN _IOW('T', 0x2c, struct terminal_modes)
#define SET_MODES_AFTER_FLUSH _IOW('T', 0x2d, struct terminal_modes)
#define OTHER_SPEED           0010000U
#define SPEED_BITS            0010017U
#define INPUT_SPEED_SHIFT     16

#define WITHOUT_SPEEDS offsetof(struct terminal_modes, input_speed)

#define LINE_BITS                                                                                  \
    (SPEED_BITS | SPEED_BITS << INPUT_SPEED_SHIFT | CSIZE | CSTOPB | PARENB | PARODD | CMSPAR |    \
     CRTSCTS)

/* As with Linux's drivers, a modem line that doesn't exist is always active. */
#define MODEM_LINES (TIOCM_DTR | TIOCM_RTS | TIOCM_CTS | TIOCM_DSR | TIOCM_CAR)

#define BREAK_NS (NANOSECONDS / 4)

/* These are in the order of Linux's codes, of which the second sixteen start at OTHER_SPEED. */
static const uint32_t speeds[] = {
    0,      50,     75,      110,     134,     150,     200,     300,     600,     1200,    1800,
    2400,   4800,   9600,    19200,   38400,   0,       57600,   115200,  230400,  460800,  500000,
    576000, 921600, 1000000, 1152000, 1500000, 2000000, 2500000, 3000000, 3500000, 4000000,
};

static const struct {
    uint32_t control, format;
} same_meaning[] = {
    {PARENB, RM_FORMAT_PARITY},
    {CSTOPB, RM_FORMAT_TWO_STOP_BITS},
    {CMSPAR, RM_FORMAT_FIXED_PARITY},
    {CRTSCTS, RM_FORMAT_CTS},
};

static uint32_t speed_of(uint32_t code, uint32_t other)
{
    code &= SPEED_BITS;
    return code == OTHER_SPEED ? other : speeds[code % 16 + (code & OTHER_SPEED ? 16 : 0)];
}

static uint32_t code_of(uint32_t speed)
{
    for (uint32_t i = 1; i < sizeof speeds / sizeof *speeds; i++)
        if (speeds[i] == speed)
            return i % 16 | (i >= 16 ? OTHER_SPEED : 0);
    return OTHER_SPEED;
}

static uint32_t format_of(uint32_t control)
{
    uint32_t format = (CS8 - (control & CSIZE)) / CS6 * RM_FORMAT_ONE_BIT_FEWER;

    for (size_t i = 0; i < sizeof same_meaning / sizeof *same_meaning; i++)
        format |= control & same_meaning[i].control ? same_meaning[i].format : 0;
    return format | ((control & (PARENB | PARODD)) == PARENB ? RM_FORMAT_EVEN : 0);
}

static uint32_t control_of(uint32_t format)
{
    uint32_t control = CS8 - (format & RM_FORMAT_FEWER_BITS) / RM_FORMAT_ONE_BIT_FEWER * CS6;

    for (size_t i = 0; i < sizeof same_meaning / sizeof *same_meaning; i++)
        control |= format & same_meaning[i].format ? same_meaning[i].control : 0;
    return control | (control & PARENB && !(format & RM_FORMAT_EVEN) ? PARODD : 0);
}

/* Libraries seldom report more than that a call has failed, so the reason goes to standard error.
 */
static long refuse(const char *reason)
{
    static const char start[] = "ringmaster: the UART can't be set so: ";
    const struct iovec parts[] = {
        {(void *)start, sizeof start - 1}, {(void *)reason, strlen(reason)}, {"\n", 1}};
    struct cursor from;

    ENTER_SYSCALL;
    struct file *errors = fd_get(STDERR_FILENO);

    if (errors && cursor_start(&from, parts, 3) == 0) {
        set_blocking_mode(errors, false, 0);
        file_write(errors, &from, AT_POSITION);
    }
    return -EINVAL;
}

static long set_line(const struct file *file, struct line_settings line)
{
    int status = device_control_line(file, &line);

    switch (status) {
    case -EDQUOT:
        return refuse("characters would come faster than at the board file's `bit_rate` and 8N1, "
                      "for which `check` has proved that none is lost; raise that `bit_rate`");
    case -EPERM:
        return refuse("CRTSCTS needs `flow_control` in the board file");
    case -ENOSYS:
        return refuse("the board file gives it no `clock` and `bit_rate`, or its driver has no "
                      "`set_line`");
    case -ERANGE:
        return refuse("its `clock` can't be divided to that speed");
    default:
        return status < 0 ? status : 0;
    }
}

static int is_sending(const struct file *file)
{
    return device_control_line(file, &(struct line_settings){0});
}

static int drain(const struct file *file)
{
    int sending;
    int status = AWAIT((sending = is_sending(file)) <= 0);

    return status < 0 ? status : sending;
}

static const char *unsupported_mode(const struct terminal_modes *modes)
{
    if (modes->input & (IXON | IXOFF))
        return "IXON and IXOFF are not supported";
    if (modes->input & (PARMRK | IUCLC))
        return "PARMRK and IUCLC are not supported";
    if (modes->local & (ECHO | ISIG) || (modes->local & ICANON && modes->local & ECHONL))
        return "ECHO, ECHONL and ISIG are not supported";
    if (modes->output & OPOST && modes->output & (OLCUC | ONOCR | TABDLY))
        return "OLCUC, ONOCR and the expansion of tabs are not supported";
    return NULL;
}

static long set_modes(struct terminal *terminal, struct file *file, int when, const void *given,
                      size_t size)
{
    struct terminal_modes modes = {0};
    struct line_settings old = {0};
    long status = when == TCSANOW ? 0 : drain(file);

    if (status < 0 || (status = device_control_line(file, &old)) < 0)
        return status;
    modes.input_speed = modes.output_speed = old.bit_rate;
    memcpy(&modes, given, size);
    struct line_settings line = {
        .bit_rate = speed_of(modes.control, modes.output_speed),
        .format = format_of(modes.control) | (old.format & RM_FORMAT_BREAK),
    };
    uint32_t input_speed = speed_of(modes.control >> INPUT_SPEED_SHIFT, modes.input_speed);

    if (unsupported_mode(&modes))
        return refuse(unsupported_mode(&modes));
    if (!line.bit_rate)
        return refuse("the speed B0 hangs up, and there are no modem lines");
    if (input_speed && input_speed != line.bit_rate)
        return refuse("it has one speed for both directions");
    /* Setting the line stops the UART for a moment, which could damage a character. */
    if ((line.bit_rate != old.bit_rate || line.format != old.format) &&
        (status = set_line(file, line)) < 0)
        return status;
    if (when == TCSAFLUSH)
        terminal_discard_input(terminal, file);
    /* The receiver is always on, and the driver drops breaks and damaged bytes. */
    modes.input |= IGNBRK | IGNPAR;
    modes.control = (modes.control & ~LINE_BITS) | CREAD;
    terminal_set_modes(terminal, file, &modes);
    return 0;
}

static long get_modes(const struct terminal *terminal, struct line_settings line, void *result,
                      size_t size)
{
    struct terminal_modes modes = terminal->modes;

    modes.control |= code_of(line.bit_rate) | control_of(line.format);
    modes.input_speed = modes.output_speed = line.bit_rate;
    memcpy(result, &modes, size);
    return 0;
}

static long set_break(const struct file *file, bool is_on)
{
    struct line_settings line = {0};
    int status = is_on ? drain(file) : 0;

    if (status < 0 || (status = device_control_line(file, &line)) < 0)
        return status;
    line.format = (line.format & ~RM_FORMAT_BREAK) | (is_on ? RM_FORMAT_BREAK : 0);
    return set_line(file, line);
}

static long send_break(const struct file *file)
{
    long status = set_break(file, true);

    if (status < 0)
        return status;
    int slept = sleep_until(rm_now_ns() + BREAK_NS);

    status = set_break(file, false);
    return status < 0 ? status : slept;
}

/* Output has no queue but the UART's FIFO, which Linux doesn't empty either. */
static long flush(struct terminal *terminal, struct file *file, int which)
{
    if (which == TCIFLUSH || which == TCIOFLUSH)
        terminal_discard_input(terminal, file);
    return which == TCIFLUSH || which == TCIOFLUSH || which == TCOFLUSH ? 0 : -EINVAL;
}

static long lower_modem_lines(int lines)
{
    return lines & (TIOCM_DTR | TIOCM_RTS) ? refuse("a program can't lower its DTR or RTS") : 0;
}

static long give(void *argument, int value)
{
    *(int *)argument = value;
    return 0;
}

long uart_control(struct file *file, unsigned command, void *argument)
{
    struct line_settings line = {0};
    struct terminal *terminal;
    int number = (int)(intptr_t)argument;
    int sending = device_control_line(file, &line);
    int status = sending < 0 ? sending : terminal_get(file, &terminal);

    if (status < 0)
        return status;
    switch (command) {
    case TCGETS:
        return get_modes(terminal, line, argument, WITHOUT_SPEEDS);
    case GET_MODES:
        return get_modes(terminal, line, argument, sizeof terminal->modes);
    case TCSETS:
    case TCSETSW:
    case TCSETSF:
        return set_modes(terminal, file, (int)(command - TCSETS), argument, WITHOUT_SPEEDS);
    case SET_MODES:
    case SET_MODES_AFTER_DRAIN:
    case SET_MODES_AFTER_FLUSH:
        return set_modes(terminal, file, (int)(command - SET_MODES), argument,
                         sizeof terminal->modes);
    case TCSBRK:
        return number ? drain(file) : send_break(file);
    case TIOCSBRK:
    case TIOCCBRK:
        return set_break(file, command == TIOCSBRK);
    case TCFLSH:
        return flush(terminal, file, number);
    case TCXONC:
        return number == TCOON ? 0 : refuse("tcflow is not supported");
    case FIONREAD:
        return give(argument, terminal_count_input(terminal, file));
    case TIOCOUTQ:
        return give(argument, sending);
    case TIOCSERGETLSR:
        return give(argument, !sending);
    case TIOCMGET:
        return give(argument, MODEM_LINES);
    case TIOCMSET:
        return lower_modem_lines(~*(int *)argument);
    case TIOCMBIC:
        return lower_modem_lines(*(int *)argument);
    /* No other process can open the device, and the modem lines are raised already. */
    case TIOCEXCL:
    case TIOCNXCL:
    case TIOCMBIS:
        return 0;
    default:
        return -ENOTTY;
    }
}

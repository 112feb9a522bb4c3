#include "terminal.h"

#include "../call/wait.h"

/* An entry of the input is a byte, with these above it. */
#define ENDS_LINE 0x100
#define NO_BYTE   0x200

#define VTIME_UNIT (NANOSECONDS / 10)

/* No UART has a larger buffer in the secure OS, so a peer that never pauses can't hold a flush. */
#define MAX_DISCARDED (1UL << 20)

_Static_assert(sizeof(struct terminal) <= RM_PAGE_SIZE, "a terminal takes one page of the heap");

static struct terminal *terminals;

static struct terminal *find(const struct file *file)
{
    struct terminal *terminal = terminals;

    while (terminal && terminal->handle != file->handle)
        terminal = terminal->next;
    return terminal;
}

static bool is_canonical(const struct terminal *terminal)
{
    return terminal->modes.local & ICANON;
}

static uint16_t *entry_at(struct terminal *terminal, unsigned index)
{
    return &terminal->input[(terminal->first + index) % TERMINAL_CAPACITY];
}

static void append(struct terminal *terminal, unsigned entry)
{
    *entry_at(terminal, terminal->count++) = (uint16_t)entry;
    if (entry & ENDS_LINE || !is_canonical(terminal))
        terminal->complete = terminal->count;
}

static bool is_special(const struct terminal *terminal, uint8_t byte, int which)
{
    return byte && byte == terminal->modes.characters[which];
}

static void edit_line(struct terminal *terminal, uint8_t byte)
{
    if (is_special(terminal, byte, VERASE))
        terminal->count -= terminal->count > terminal->complete;
    else if (is_special(terminal, byte, VKILL))
        terminal->count = terminal->complete;
    else if (byte == '\n' || is_special(terminal, byte, VEOL))
        append(terminal, byte | ENDS_LINE);
    else if (is_special(terminal, byte, VEOF))
        append(terminal, NO_BYTE | ENDS_LINE);
    /* As on Linux, a line that is too long loses its tail, and keeps room for its end. */
    else if (terminal->count - terminal->complete < TERMINAL_CAPACITY - 1)
        append(terminal, byte);
}

static void receive(struct terminal *terminal, uint8_t byte)
{
    uint32_t modes = terminal->modes.input;

    if (modes & ISTRIP)
        byte &= 0x7f;
    if (byte == '\r' && modes & IGNCR)
        return;
    if (byte == '\r' && modes & ICRNL)
        byte = '\n';
    else if (byte == '\n' && modes & INLCR)
        byte = '\r';
    if (is_canonical(terminal))
        edit_line(terminal, byte);
    else
        append(terminal, byte);
}

/* Takes in what the UART has received. Returns 0, or its error. */
static int fill(struct terminal *terminal, struct file *file)
{
    uint8_t bytes[64];
    long count = 0;

    for (size_t left = TERMINAL_CAPACITY - terminal->count; left; left -= (size_t)count) {
        if ((count = device_take(file, bytes, smaller(left, sizeof bytes))) <= 0)
            return (int)count;
        for (long i = 0; i < count; i++)
            receive(terminal, bytes[i]);
    }
    return 0;
}

/* Copies out what is ready, but one line at most. Returns whether it took any entry. */
static bool deliver(struct terminal *terminal, struct cursor *to)
{
    bool had_any = terminal->complete;

    while (terminal->complete && (to->left || *entry_at(terminal, 0) & NO_BYTE)) {
        uint16_t entry = *entry_at(terminal, 0);

        terminal->first = (terminal->first + 1) % TERMINAL_CAPACITY;
        terminal->count--;
        terminal->complete--;
        cursor_copy(to, TO_PROGRAM, &(uint8_t){(uint8_t)entry}, !(entry & NO_BYTE));
        if (entry & ENDS_LINE && is_canonical(terminal))
            break;
    }
    return had_any;
}

static long read_terminal(struct file *file, struct cursor *to)
{
    struct terminal *terminal = find(file);

    if (!terminal)
        return raw_device.read(file, to);
    size_t minimum = is_canonical(terminal) ? 1 : terminal->modes.characters[VMIN];
    uint64_t pause = is_canonical(terminal) ? 0 : terminal->modes.characters[VTIME] * VTIME_UNIT;
    /* With a minimum, the timer runs only between bytes. */
    uint64_t deadline = minimum ? RM_NEVER : rm_now_ns() + pause;
    int status = 0;

    while (status == 0) {
        status = fill(terminal, file);
        if (deliver(terminal, to)) {
            if (is_canonical(terminal) || !to->left || to->done >= minimum)
                return (long)to->done;
            deadline = pause ? rm_now_ns() + pause : RM_NEVER;
        }
        if (status < 0 || rm_now_ns() >= deadline)
            break;
        wake_by(deadline);
        status = wait_step();
    }
    return cursor_result(to, status);
}

static int send_byte(struct file *file, uint8_t byte)
{
    struct cursor from = {.part = &(struct iovec){&byte, 1}, .left = 1};

    return (int)raw_device.write(file, &from);
}

static int send_translated(struct terminal *terminal, struct file *file, uint8_t byte)
{
    uint32_t modes = terminal->modes.output;
    int status;

    if (byte == '\n' && modes & ONLCR && !terminal->has_sent_return) {
        if ((status = send_byte(file, '\r')) < 0)
            return status;
        terminal->has_sent_return = true;
    }
    status = send_byte(file, byte == '\r' && modes & OCRNL ? '\n' : byte);
    terminal->has_sent_return &= status < 0;
    return status;
}

static long write_terminal(struct file *file, struct cursor *from)
{
    struct terminal *terminal = find(file);
    int status = 0;

    if (!terminal || !(terminal->modes.output & OPOST))
        return raw_device.write(file, from);
    while (from->left && (status = send_translated(terminal, file,
                                                   *(uint8_t *)cursor_segment(from).iov_base)) > 0)
        cursor_advance(from, 1);
    return cursor_result(from, status);
}

static int terminal_events(struct file *file, int wanted)
{
    struct terminal *terminal = find(file);

    if (!terminal || !(wanted & POLL_INPUT))
        return raw_device.events(file, wanted);
    const uint8_t *characters = terminal->modes.characters;
    size_t needed = is_canonical(terminal) || characters[VTIME] ? 1 : larger(characters[VMIN], 1);
    bool is_readable = fill(terminal, file) < 0 || terminal->complete >= needed;

    return POLL_OUTPUT | (is_readable ? POLL_INPUT : 0);
}

int terminal_get(const struct file *file, struct terminal **terminal)
{
    static const struct local_operations operations = {
        .read = read_terminal, .write = write_terminal, .events = terminal_events};
    static const struct terminal_modes raw = {
        .input = IGNBRK | IGNPAR,
        .control = CREAD | CLOCAL,
        .characters = {[VMIN] = 1, [VEOF] = 'D' & 0x1f, [VKILL] = 'U' & 0x1f, [VERASE] = 0x7f},
    };
    void *page;

    if ((*terminal = find(file)))
        return 0;
    int status = rm_memory_map(sizeof **terminal, &page);

    if (status < 0)
        return status;
    *terminal = page;
    (*terminal)->next = terminals;
    (*terminal)->handle = file->handle;
    (*terminal)->modes = raw;
    terminals = page;
    OPERATIONS_OF(KIND_OWNED_DEVICE) = &operations;
    return 0;
}

void terminal_set_modes(struct terminal *terminal, struct file *file,
                        const struct terminal_modes *modes)
{
    /* What has already come was received in the old modes. */
    fill(terminal, file);
    if ((terminal->modes.local ^ modes->local) & ICANON && terminal->count) {
        *entry_at(terminal, terminal->count - 1U) |= ENDS_LINE;
        terminal->complete = terminal->count;
    }
    terminal->modes = *modes;
}

int terminal_count_input(struct terminal *terminal, struct file *file)
{
    int count = 0;

    fill(terminal, file);
    for (unsigned i = 0; i < terminal->complete; i++)
        count += !(*entry_at(terminal, i) & NO_BYTE);
    return count;
}

void terminal_discard_input(struct terminal *terminal, struct file *file)
{
    long count = 1;

    for (size_t total = 0; count > 0 && total <= MAX_DISCARDED; total += (size_t)count)
        count = device_take(file, terminal->input, sizeof terminal->input);
    terminal->count = terminal->complete = 0;
    file_notify(file, POLLIN);
}

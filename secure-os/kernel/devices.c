/* Character devices, for their owners alone. A handle is a position in the system's table. */
#include "kernel/kernel.h"

int64_t devices_open(struct enclave *enclave)
{
    for (const struct device *device = enclave->first_device; device; device = device->next)
        if (memcmp(device->name, enclave->context.x, RM_DEVICE_CHUNK) == 0)
            return device - system_config.devices;
    return -RM_ENOENT;
}

static const struct device *owned_device(const struct enclave *enclave, uint64_t handle)
{
    if (handle >= system_config.device_count)
        return NULL;
    const struct device *device =
        &system_config.devices[index_nospec(handle, system_config.device_count)];

    return device->owner == enclave ? device : NULL;
}

int64_t devices_read(const struct device *device, uint8_t *bytes, size_t size)
{
    uint64_t errors = cpu_bus_errors();
    size_t count = device->driver->read(device, bytes, size);
    bool has_failed = cpu_bus_errors() != errors;
    struct line *line = device->line;

    if (line && has_failed)
        line->found = RM_LINE_BUS_ERROR;
    if (line && line->found) {
        line->untaken |= line->found;
        line->incidents++;
        report_line_error(device);
        line->found = 0;
    }
    return has_failed ? -RM_EIO : (int64_t)count;
}

static bool has_buffered_input(const struct device *device)
{
    return WITH_RECEIVERS && device->receiver && device->receiver->count;
}

int64_t devices_transfer(struct enclave *enclave)
{
    uint64_t *x = enclave->context.x;
    const struct device *device = owned_device(enclave, x[0]);
    bool writing = x[8] == RM_SYS_DEVICE_WRITE;
    uint8_t *bytes = (uint8_t *)&x[writing ? 2 : 1];
    size_t size = x[1];

    if (!device)
        return -RM_EBADF;
    if (size > RM_DEVICE_CHUNK)
        return -RM_EINVAL;
    if (WITH_REGISTERS && !device->driver)
        return -RM_ENODEV;
    if (writing) {
        uint64_t errors = cpu_bus_errors();
        size_t written = device->driver->write(device, bytes, size);

        return cpu_bus_errors() != errors ? -RM_EIO : (int64_t)written;
    }
    size_t count = has_buffered_input(device) ? receivers_take(device->receiver, bytes, size) : 0;
    int64_t more = devices_read(device, bytes + count, size - count);

    return more < 0 && count ? (int64_t)count : (int64_t)count + more;
}

int64_t devices_access_registers(struct enclave *enclave)
{
    const struct device *device = owned_device(enclave, (uint32_t)enclave->context.x[0]);

    if (!WITH_REGISTERS || !device || !device->registers)
        return device ? -RM_ENODEV : -RM_EBADF;
    return registers_access(device, enclave->context.x);
}

int64_t devices_take_errors(struct enclave *enclave)
{
    const struct device *device = owned_device(enclave, enclave->context.x[0]);

    if (!device || !device->line)
        return device ? 0 : -RM_EBADF;
    unsigned errors = device->line->untaken;

    device->line->untaken = 0;
    return errors;
}

#define BITS_OF_8N1 10

static uint64_t bits_per_character(uint64_t format)
{
    return BITS_OF_8N1 - (format & RM_FORMAT_FEWER_BITS) / RM_FORMAT_ONE_BIT_FEWER +
           !!(format & RM_FORMAT_PARITY) + !!(format & RM_FORMAT_TWO_STOP_BITS);
}

static uint64_t board_rate(const struct device *device)
{
    return device->bit_rate ? device->bit_rate : RM_USUAL_BIT_RATE;
}

static bool is_polled(const struct device *device)
{
    return WITH_RECEIVERS && device->receiver;
}

static int set_line(const struct device *device, uint64_t rate, uint64_t format)
{
    struct line *line = device->line;
    /* Only an emulator's line needs neither polls nor flow control, and it has no speed to set. */
    bool has_speed = is_polled(device) || device->has_flow_control;

    if (rate > UINT32_MAX || format > RM_FORMAT_ALL)
        return -RM_EINVAL;
    /* The polls and the buffer, which `check` has proved, are for the board's rate at 8N1. */
    if (is_polled(device) && rate * BITS_OF_8N1 > board_rate(device) * bits_per_character(format))
        return -RM_EDQUOT;
    if (format & RM_FORMAT_CTS && has_speed && !device->has_flow_control)
        return -RM_EPERM;
    if (!device->driver->set_line || (has_speed && !device->bit_rate && rate != RM_USUAL_BIT_RATE))
        return -RM_ENOSYS;
    if (!device->driver->set_line(device, device->bit_rate ? (uint32_t)rate : 0, (unsigned)format))
        return -RM_ERANGE;
    line->bit_rate = (uint32_t)rate;
    line->format = (uint32_t)format;
    return 0;
}

int64_t devices_control_line(struct enclave *enclave)
{
    uint64_t *x = enclave->context.x, errors = cpu_bus_errors();
    const struct device *device = owned_device(enclave, x[0]);

    if (!device || !device->line)
        return device ? -RM_ENODEV : -RM_EBADF;
    const struct line *line = device->line;
    int status = x[1] ? set_line(device, x[1], x[2]) : 0;

    x[1] = line->bit_rate ? line->bit_rate : board_rate(device);
    x[2] = line->format;
    if (status == 0 && device->driver->is_sending)
        status = device->driver->is_sending(device);
    return cpu_bus_errors() != errors ? -RM_EIO : status;
}

/* One that can't be reached has none, or its junk would wake its owner for ever. */
static bool has_input(const struct device *device)
{
    if (WITH_REGISTERS && device->registers)
        return registers_have_interrupt(device);
    uint64_t errors = cpu_bus_errors();

    return device->driver->has_input(device) && cpu_bus_errors() == errors;
}

bool devices_have_input(const struct enclave *enclave)
{
    for (const struct device *device = enclave->first_device; device; device = device->next)
        if (device->wakes_owner && (has_buffered_input(device) || has_input(device)))
            return true;
    return false;
}

void devices_forget_interrupts(const struct enclave *enclave)
{
    for (const struct device *device = enclave->first_device; device; device = device->next)
        if (device->registers)
            device->registers->has_interrupted = false;
}

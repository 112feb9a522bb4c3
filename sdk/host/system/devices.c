/*
 * Each owned device is a pseudo-terminal, whose other end is the supervisor's. A UART passes bytes
 * through it. A GPIO block reads the levels of its inputs from it, and writes each change of its
 * outputs.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <ringmaster.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "system.h"

static int *terminals;

void rm_host_attach_devices(void)
{
    size_t count = rm_host_self->device_count;

    if (!count)
        return;
    terminals = calloc(count, sizeof *terminals);
    rm_host_inputs.files = calloc(count, sizeof *rm_host_inputs.files);
    if (!terminals || !rm_host_inputs.files)
        err(EXIT_FAILURE, "cannot attach the devices");
    for (size_t i = 0; i < count; i++) {
        const struct rm_host_device *device = &rm_host_self->devices[i];
        const char *path = getenv(device->variable);

        terminals[i] = path ? open(path, O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC) : -1;
        if (device->wakes_owner)
            rm_host_inputs.files[rm_host_inputs.count++] = (struct pollfd){terminals[i], POLLIN, 0};
    }
}

bool rm_host_has_input(void)
{
    return rm_host_inputs.count && poll(rm_host_inputs.files, rm_host_inputs.count, 0) > 0;
}

int64_t rm_host_device_open(const uint64_t *x)
{
    for (size_t i = 0; i < rm_host_self->device_count; i++) {
        const struct rm_host_device *device = &rm_host_self->devices[i];

        if (strncmp(device->name, (const char *)x, RM_DEVICE_CHUNK) != 0)
            continue;
        if (device->driven)
            return (int64_t)i;
        if (device->kind == RM_HOST_NO_MODEL)
            warnx("`native` has no model of %s, which is no UART or GPIO block", device->name);
        else if (terminals[i] < 0)
            warnx("there is no device '%s' for a process that runs alone", device->name);
        else
            return (int64_t)i;
        break;
    }
    return -RM_ENOENT;
}

static uint32_t usable_pins(const struct rm_host_device *device, const uint8_t *bytes)
{
    uint32_t pins = 0;

    memcpy(&pins, bytes, device->pin_bytes);
    return pins & ~device->reserved_pins;
}

/* Each read takes one set of levels, so that a test decides what every reading is. */
static int64_t read_pins(const struct rm_host_device *device, int terminal, uint8_t *bytes,
                         size_t size)
{
    struct rm_host_pins *pins = device->pins;
    size_t width = device->pin_bytes;
    int waiting = 0;

    if (size < width)
        return 0;
    /* A poll makes Linux hand over what is on its way. */
    poll(&(struct pollfd){terminal, POLLIN, 0}, 1, 0);
    ioctl(terminal, FIONREAD, &waiting);
    if ((size_t)waiting >= width && read(terminal, bytes, width) > 0)
        pins->inputs = usable_pins(device, bytes);
    uint32_t levels = pins->outputs | (pins->inputs & ~pins->driven);

    memcpy(bytes, &levels, width);
    return (int64_t)width;
}

static int64_t write_pins(const struct rm_host_device *device, int terminal, const uint8_t *bytes,
                          size_t size)
{
    size_t width = device->pin_bytes;

    if (size < 2 * width)
        return 0;
    uint32_t driven = usable_pins(device, bytes);
    uint32_t outputs = usable_pins(device, bytes + width) & driven;

    if (outputs != device->pins->outputs && write(terminal, &outputs, width) < 0)
        warnx("the wire of %s is full, so it has missed a change", device->name);
    device->pins->driven = driven;
    device->pins->outputs = outputs;
    return (int64_t)(2 * width);
}

int64_t rm_host_device_call(enum rm_syscall number, uint64_t *x)
{
    if (x[0] < rm_host_self->device_count && rm_host_self->devices[x[0]].driven)
        return number == RM_SYS_DEVICE_ERRORS ? 0 : -RM_ENODEV;
    if (x[0] >= rm_host_self->device_count || terminals[x[0]] < 0)
        return -RM_EBADF;
    const struct rm_host_device *device = &rm_host_self->devices[x[0]];
    bool is_write = number == RM_SYS_DEVICE_WRITE;
    uint8_t *bytes = (uint8_t *)&x[is_write ? 2 : 1];
    int terminal = terminals[x[0]];
    size_t size = x[1];

    if (number == RM_SYS_DEVICE_ERRORS)
        return 0;
    if (size > RM_DEVICE_CHUNK)
        return -RM_EINVAL;
    if (device->kind == RM_HOST_GPIO)
        return is_write ? write_pins(device, terminal, bytes, size)
                        : read_pins(device, terminal, bytes, size);
    ssize_t count = is_write ? write(terminal, bytes, size) : read(terminal, bytes, size);

    return count >= 0 ? count : errno == EAGAIN ? 0 : -RM_EIO;
}

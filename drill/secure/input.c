/*
 * Stands in for what an emulated device would receive, at times that repeat. In each of its owner's
 * jobs, a UART has a chunk of its text, and a GPIO bank has had a pulse. A device that its owner
 * drives has interrupted, with no cause.
 */
#include "probe.h"

static const struct source {
    bool is_fed;
    const char *text; /* NULL for the other two */
    size_t size;
} sources[DRILL_DEVICES] = DRILL_INPUTS;

static struct feed {
    uint64_t release;
    size_t position, left;
} feeds[DRILL_DEVICES];

WRAP(devices_have_input);
WRAP(devices_transfer);

static struct feed *feed_of(const struct device *device)
{
    size_t index = (size_t)(device - system_config.devices);
    struct feed *feed = &feeds[index];

    if (sources[index].is_fed && feed->release != device->owner->task->release) {
        feed->release = device->owner->task->release;
        feed->left = RM_DEVICE_CHUNK;
    }
    return feed;
}

bool __wrap_devices_have_input(const struct enclave *enclave)
{
    for (const struct device *device = enclave->first_device; device; device = device->next)
        if (device->wakes_owner && feed_of(device)->left)
            return true;
    return __real_devices_have_input(enclave);
}

int64_t __wrap_devices_transfer(struct enclave *enclave)
{
    uint64_t *x = enclave->context.x, handle = x[0], size = x[1];
    int64_t count = __real_devices_transfer(enclave);

    if (x[8] == RM_SYS_DEVICE_WRITE || count < 0 || !size || !sources[handle].is_fed)
        return count;
    const struct source *source = &sources[handle];
    struct feed *feed = feed_of(&system_config.devices[handle]);

    if (!source->text)
        feed->left = 0;
    for (; feed->left && (uint64_t)count < size; feed->left--)
        ((char *)&x[1])[count++] = source->text[feed->position++ % source->size];
    return count;
}

bool input_wakes(const struct task *task)
{
    for (const struct device *device = task->listen ? task->enclave->first_device : NULL; device;
         device = device->next)
        if (device->wakes_owner && sources[device - system_config.devices].is_fed)
            return true;
    return false;
}

void input_raise_interrupts(const struct run_queue *queue)
{
    for (size_t i = 0; i != DRILL_DEVICES; i++) {
        const struct device *device = &system_config.devices[i];

        if (sources[i].is_fed && device->wakes_owner && queue == &device->owner->core->queue &&
            device->owner->task->listening)
            gic_raise_shared(&system_config.gic, device->interrupt);
    }
}

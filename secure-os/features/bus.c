#include "features/bus.h"

#include <ringmaster/abi/errors.h>

#include "arch/aarch64/cpu.h"
#include "drivers/device.h"

static struct request *request_for(const struct grant *grant, uint64_t select)
{
    for (size_t i = 0; i < grant->count; i++)
        if (grant->requests[i].select == select)
            return &grant->requests[i];
    return NULL;
}

int64_t bus_submit(const struct grant *grant, uint64_t select, uint64_t data, uint64_t job)
{
    struct request *request = request_for(grant, select);

    if (!request)
        return -RM_EACCES;
    if (data < grant->least || data > grant->most)
        return -RM_ERANGE;
    if (request->state == REQUEST_PENDING)
        return -RM_EBUSY;
    if (job && job == request->job)
        return -RM_EDQUOT;
    request->job = job;
    request->data = (uint32_t)data;
    request->state = REQUEST_PENDING;
    return 0;
}

int64_t bus_result(const struct grant *grant, uint64_t select, uint64_t *finished)
{
    const struct request *request = request_for(grant, select);

    if (!request)
        return -RM_EACCES;
    enum request_state state = request->state;

    if (state == REQUEST_NONE || state == REQUEST_PENDING)
        return state == REQUEST_NONE ? -RM_ENOENT : -RM_EAGAIN;
    *finished = request->finished;
    if (state == REQUEST_FAILED)
        return -RM_EIO;
    return state == REQUEST_DONE ? (int64_t)request->result : -RM_ETIMEDOUT;
}

static unsigned lowest_bit(uint32_t mask)
{
    return (unsigned)__builtin_ctz(mask);
}

static void write_register(uintptr_t base, const struct step *step, uint32_t value)
{
    if (step->keep)
        value = (value & ~step->keep) | (mmio_read(base + step->offset) & step->keep);
    mmio_write(base + step->offset, value);
}

static void write_constants(uintptr_t base, struct steps steps)
{
    for (size_t i = 0; i < steps.count; i++)
        write_register(base, &steps.all[i], steps.all[i].value);
}

void bus_set_up(const struct bus *bus)
{
    write_constants(bus->base, bus->setup);
}

static uint32_t with_field(const struct step *step, uint32_t argument)
{
    return step->value | (argument >> step->bit << lowest_bit(step->mask) & step->mask);
}

/* Returns false if it has to be tried again. `began` is when it was first tried. */
static bool try_step(const struct bus *bus, const struct step *step, struct request *request,
                     uint64_t began)
{
    uintptr_t base = bus->base;

    switch (step->kind) {
    case STEP_WRITE:
        write_register(base, step, step->value);
        break;
    case STEP_WRITE_DATA:
        write_register(base, step, with_field(step, request->data));
        break;
    case STEP_WRITE_SELECT:
        write_register(base, step, with_field(step, request->select));
        break;
    case STEP_READ:
        request->result |= (mmio_read(base + step->offset) & step->mask) >> lowest_bit(step->mask)
                                                                                << step->bit;
        break;
    case STEP_WAIT:
        return (mmio_read(base + step->offset) & step->mask) == step->value;
    case STEP_DELAY:
        return cpu_counter() - began >= step->value;
    case STEP_AWAIT_INTERRUPT:
        return interrupts_take_pending(bus->interrupt);
    }
    return true;
}

static bool transfer(const struct bus *bus, struct request *request, uint64_t start)
{
    const struct template *template = request->template;

    request->result = 0;
    /* The edge for which an earlier transfer had stopped waiting is not this one's. */
    if (template->awaits_interrupt)
        interrupts_take_pending(bus->interrupt);
    for (size_t i = 0; i < template->steps.count; i++) {
        /* It counts from when the writes before it have arrived. */
        if (template->steps.all[i].kind == STEP_DELAY)
            cpu_bus_errors();
        uint64_t began = cpu_counter();
        uint64_t now = began;

        while (now - start < template->limit &&
               !try_step(bus, &template->steps.all[i], request, began))
            now = cpu_counter();
        if (now - start >= template->limit)
            return false;
    }
    return true;
}

bool bus_serve(const struct bus *bus, uint64_t budget_end)
{
    struct request *request = bus->requests;
    const struct request *end = request + bus->request_count;
    uint64_t arrival = cpu_counter();

    while (request < end && request->state != REQUEST_PENDING)
        request++;
    if (request == end || arrival + request->template->cost > budget_end)
        return false;
    uint64_t errors = cpu_bus_errors();
    bool is_done = transfer(bus, request, cpu_counter());

    write_constants(bus->base, request->template->cleanup);
    enum request_state ending = is_done ? REQUEST_DONE : REQUEST_TIMED_OUT;

    if (cpu_bus_errors() != errors)
        ending = REQUEST_FAILED;
    request->finished = cpu_counter();
    request->state = ending;
    return true;
}

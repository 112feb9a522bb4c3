/* Each word of the mailbox is read once, into `request`, and only that copy is used. */
#include <ringmaster/tee.h>

#include <stdatomic.h>
#include <string.h>

#include "exclusion.h"
#include "kernel.h"
#include "names.h"
#include "shared.h"

#define BUFFER_ALIGNMENT 8UL

_Static_assert(sizeof(struct rm_mailbox) <= RM_MAILBOX_OVERHEAD, "the buffers would overlap it");

static volatile struct rm_mailbox *mailbox;
static size_t capacity;
static struct rm_mailed_call request;
static uint32_t number;
static bool awaits_reply;

static uint8_t *shared_buffers(void)
{
    return (uint8_t *)mailbox + RM_MAILBOX_OVERHEAD;
}

static void finish(uint32_t result)
{
    mailbox->result = result;
    /* Pairs with the module's acquire of this word. */
    atomic_thread_fence(memory_order_release);
    mailbox->replied = number;
    awaits_reply = false;
    rm_syscall(RM_SYS_WAKE_LINUX, (uint64_t[RM_SYSCALL_REGISTERS]){0});
}

/* Linux chooses its size, within `shared_memory`. */
static bool map_mailbox(void)
{
    for (uint64_t index = 0; index < RM_MAX_REGIONS; index++) {
        uint64_t x[RM_SYSCALL_REGISTERS] = {index};
        struct rm_linux_pages pages;

        if (rm_syscall(RM_SYS_DESCRIBE_REGION, x) < 0)
            break;
        if (x[1] == RM_TAG_MAILBOX && rm_linux_pages_map(RM_TAG_MAILBOX, x[2], &pages) == 0) {
            mailbox = (struct rm_mailbox *)pages.memory;
            capacity = x[2] - RM_MAILBOX_OVERHEAD;
            return true;
        }
    }
    return false;
}

static int check_request(size_t room)
{
    size_t shared = 0, private = 0;

    if (request.types >> 4 * RM_TEE_PARAMETERS || request.caller < -1 ||
        request.caller >= RM_MOST_CALLERS)
        return -RM_EPROTO;
    for (unsigned i = 0; i < RM_TEE_PARAMETERS; i++) {
        unsigned type = RM_TEE_TYPE(request.types, i);

        if (type == RM_TEE_IS_BUFFER || type > RM_TEE_BUFFER_INOUT)
            return -RM_EPROTO;
        if (type & RM_TEE_IS_BUFFER && request.parameters[i].a) {
            shared += request.parameters[i].a;
            private += -private % BUFFER_ALIGNMENT + request.parameters[i].a;
        }
    }
    if (shared > capacity)
        return -RM_EPROTO;
    return private > room ? -RM_EMSGSIZE : 0;
}

static void copy_in(struct rm_tee_call *call, uint8_t *memory)
{
    size_t shared = 0, private = 0;

    *call = (struct rm_tee_call){
        request.command, request.types, request.session, request.caller, {{0}}};
    for (unsigned i = 0; i < RM_TEE_PARAMETERS; i++) {
        struct rm_tee_parameter *parameter = &call->parameters[i];
        unsigned type = RM_TEE_TYPE(request.types, i);

        if (type & RM_TEE_IS_BUFFER && request.parameters[i].a) {
            private += -private % BUFFER_ALIGNMENT;
            parameter->buffer = memory + private;
            parameter->size = request.parameters[i].a;
            if (type & RM_TEE_IS_INPUT)
                memcpy(parameter->buffer, shared_buffers() + shared, parameter->size);
            else
                memset(parameter->buffer, 0, parameter->size);
            shared += parameter->size;
            private += parameter->size;
        } else if (type == RM_TEE_VALUE_IN || type == RM_TEE_VALUE_INOUT) {
            parameter->a = request.parameters[i].a;
            parameter->b = request.parameters[i].b;
        }
    }
}

static int take_request(size_t room)
{
    RM_EXCLUSIVE;
    if (awaits_reply)
        return -RM_EBUSY;
    if (!mailbox && !map_mailbox())
        return -RM_EAGAIN;
    number = mailbox->sent;
    /* Pairs with the module's release of that word. */
    atomic_thread_fence(memory_order_acquire);
    if (number == mailbox->replied)
        return -RM_EAGAIN;
    /* An earlier life has ended amid it, and may have done a part. */
    if (number == mailbox->taken) {
        finish(RM_TEE_TARGET_DEAD);
        return -RM_EAGAIN;
    }
    mailbox->taken = number;
    request = mailbox->call;

    int status = check_request(room);

    awaits_reply = true;
    if (status < 0)
        finish(status == -RM_EPROTO ? RM_TEE_BAD_PARAMETERS : RM_TEE_EXCESS_DATA);
    return status;
}

int rm_tee_receive(struct rm_tee_call *call, void *memory, size_t size)
{
    int status = take_request(size);

    if (status == 0)
        copy_in(call, memory);
    return status;
}

/* Returns whether all of the outputs fit. */
static bool copy_out(const struct rm_tee_call *call, bool with_buffers)
{
    uint8_t *to = shared_buffers();
    bool fits = true;

    for (unsigned i = 0; i < RM_TEE_PARAMETERS; i++) {
        const struct rm_tee_parameter *parameter = &call->parameters[i];
        unsigned type = RM_TEE_TYPE(request.types, i);
        size_t room = type & RM_TEE_IS_BUFFER ? request.parameters[i].a : 0;

        if (type == RM_TEE_VALUE_OUT || type == RM_TEE_VALUE_INOUT) {
            mailbox->call.parameters[i].a = parameter->a;
            mailbox->call.parameters[i].b = parameter->b;
        } else if (type & RM_TEE_IS_OUTPUT) {
            mailbox->call.parameters[i].a =
                parameter->size < UINT32_MAX ? (uint32_t)parameter->size : UINT32_MAX;
            fits &= parameter->size <= room;
            if (with_buffers && parameter->size && parameter->size <= room)
                memcpy(to, parameter->buffer, parameter->size);
        }
        to += room;
    }
    return fits;
}

int rm_tee_reply(const struct rm_tee_call *call, uint32_t result)
{
    if (!awaits_reply)
        return -RM_EINVAL;
    /* After a failure, a buffer may hold what was never meant to leave. */
    bool fits = copy_out(call, result == RM_TEE_SUCCESS);

    finish(fits || result != RM_TEE_SUCCESS ? result : RM_TEE_SHORT_BUFFER);
    return 0;
}

int rm_tee_caller(const char *service)
{
    return rm_look_up(RM_NAME_CALLER, service);
}

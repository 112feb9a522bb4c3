/* Serves commands.h, and takes one call in each job. */
#include <ringmaster/tee.h>
#include <string.h>

#include "commands.h"

static void add_sum(struct rm_tee_call *call)
{
    struct rm_tee_parameter *first = call->parameters, *end = first + RM_TEE_PARAMETERS;
    uint32_t sum = 0;

    /* All that is not input must be zero, so this need not look at the types. */
    for (const struct rm_tee_parameter *each = first; each < end; each++)
        sum += each->a + each->b + sum_of(each->buffer, each->size);
    for (struct rm_tee_parameter *each = first; each < end; each++) {
        each->a += sum;
        each->b += sum;
        for (size_t i = 0; i < each->size; i++)
            ((uint8_t *)each->buffer)[i] += (uint8_t)sum;
    }
}

static uint32_t write_bytes(struct rm_tee_call *call)
{
    struct rm_tee_parameter *output = &call->parameters[1];

    if (call->types != RM_TEE_TYPES(RM_TEE_VALUE_IN, RM_TEE_BUFFER_OUT, RM_TEE_NONE, RM_TEE_NONE))
        return RM_TEE_BAD_PARAMETERS;
    if (output->size)
        memset(output->buffer, 'w', output->size);
    output->size = call->parameters[0].a;
    return call->parameters[0].b;
}

static uint32_t serve(struct rm_tee_call *call)
{
    static uint32_t count;

    count++;
    switch (call->command) {
    case DAWDLE:
        for (uint64_t end = rm_now_ns() + DAWDLE_NS; rm_now_ns() < end;)
            rm_wait_period();
        add_sum(call);
        return RM_TEE_SUCCESS;
    case ADD_SUM:
        add_sum(call);
        return RM_TEE_SUCCESS;
    case WRITE:
        return write_bytes(call);
    case DESCRIBE:
        call->parameters[0].a =
            call->caller == rm_tee_caller("client") ? 1 : (uint32_t)call->caller;
        call->parameters[0].b = call->session;
        call->parameters[1].a = count;
        return RM_TEE_SUCCESS;
    case FAULT:
        __builtin_trap();
    default:
        return RM_TEE_NOT_SUPPORTED;
    }
}

int main(void)
{
    static uint64_t memory[MOST_BYTES / sizeof(uint64_t) + RM_TEE_PARAMETERS];
    struct rm_tee_call call;

    for (;; rm_wait_event(RM_NEVER)) {
        if (rm_tee_receive(&call, memory, sizeof memory) != 0)
            continue;
        if (call.command == EXIT)
            return 0;
        rm_tee_reply(&call, serve(&call));
    }
}

#include <ringmaster/tee.h>

#include "../work.h"

static uint32_t serve(uint32_t types, struct rm_tee_parameter *first)
{
    if (types == RM_TEE_VALUE_INOUT)
        first->a++;
    else if (types == RM_TEE_BUFFER_INOUT && first->size == BUFFER_SIZE)
        count_at_both_ends(first->buffer);
    else
        return RM_TEE_BAD_PARAMETERS;
    return RM_TEE_SUCCESS;
}

int main(void)
{
    static uint64_t memory[BUFFER_SIZE / sizeof(uint64_t)];
    struct rm_tee_call call;

    for (;; rm_wait_event(RM_NEVER))
        if (rm_tee_receive(&call, memory, sizeof memory) == 0)
            rm_tee_reply(&call, serve(call.types, call.parameters));
}

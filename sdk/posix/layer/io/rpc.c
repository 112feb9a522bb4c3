#include "rpc.h"

#include "../core/read_queue.h"
#include "../core/write_queue.h"
#include "alloc.h"

static size_t padded(const struct argument *argument)
{
    return argument->in || argument->out ? (argument->size + 7) & ~7UL : 0;
}

static size_t first_argument(const struct rpc *what)
{
    return what->call ? sizeof(struct rm_call) : 0;
}

static size_t block_size(const struct rpc *what)
{
    size_t size = first_argument(what);

    for (size_t i = 0; i < what->count; i++)
        size += padded(&what->arguments[i]);
    return size;
}

static void marshal_arguments(const struct rpc *what, const struct request *request,
                              uint64_t *values)
{
    size_t at = first_argument(what);

    for (size_t i = 0; i < what->count; i++) {
        const struct argument *argument = &what->arguments[i];

        values[i] = argument->in || argument->out ? request->address + at : argument->value;
        if (argument->in)
            memcpy(request->memory + at, argument->in, argument->size);
        at += padded(argument);
    }
}

static void unmarshal_results(const struct rpc *what, const struct request *request)
{
    size_t at = first_argument(what);

    for (size_t i = 0; i < what->count; i++) {
        const struct argument *argument = &what->arguments[i];
        size_t filled = argument->result_is_size ? (size_t)request->result : argument->size;

        if (argument->out)
            memcpy(argument->out, request->memory + at, smaller(filled, argument->size));
        at += padded(argument);
    }
}

static int submit_rpc(const struct rpc *what, struct request *request)
{
    struct rm_dispatch dispatch = {.sqe = what->sqe, .max_result = what->max_result};
    struct rm_call record = {.number = what->call};
    int status;

    marshal_arguments(what, request, record.arguments);
    if (what->call) {
        dispatch.call = memcpy(request->memory, &record, sizeof record);
    } else if (what->count) {
        dispatch.sqe.addr = record.arguments[0];
        if (what->sqe.opcode != RM_OP_URING_CMD)
            dispatch.sqe.off = record.arguments[1];
    }
    for (;;) {
        if (request->file && file_is_stale(request->file))
            return -EIO;
        if (what->new_files)
            request->proxy = current_proxy();
        if ((status = request_submit(request, &dispatch)) != -RM_EAGAIN ||
            (status = wait_step()) < 0)
            break;
    }
    if (status == 0)
        request->new_files = what->new_files;
    return status;
}

long rpc_call(const struct rpc *what)
{
    struct syscall_frame *frame = current_syscall;
    size_t size = block_size(what);
    uint64_t mark = latest_write;
    int status = AWAIT(what->overtakes_writes || ordered_writes_are_done(mark));

    if (status < 0 || (status = request_alloc(size, size, frame->file, &frame->request)) < 0)
        return status;
    struct request *request = frame->request;

    request->thread = this_thread->id;
    /* The reply may tell the program that a file has changed. */
    invalidate_blocking_readahead();
    status = submit_rpc(what, request);
    request->runs_to_completion = what->is_one_way;
    if (status == 0 && !what->is_one_way && (status = AWAIT(!request->is_in_flight)) == 0) {
        status = request->result;
        if (what->new_files && !request_claim_files(request))
            status = -ECONNRESET;
        if (status >= 0)
            unmarshal_results(what, request);
    }
    frame->request = NULL;
    request_release(request);
    return status;
}

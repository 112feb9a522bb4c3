#include "exchange.h"

#include "file.h"
#include "reading.h"
#include "writing.h"

static size_t padded(const struct argument *argument)
{
    return argument->in || argument->out ? (argument->size + 7) & ~7UL : 0;
}

static size_t first_argument(const struct exchange *what)
{
    return what->call ? sizeof(struct rm_call) : 0;
}

static size_t block_size(const struct exchange *what)
{
    size_t size = first_argument(what);

    for (size_t i = 0; i < what->count; i++)
        size += padded(&what->arguments[i]);
    return size;
}

static void put_arguments(const struct exchange *what, const struct request *request,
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

static void take_results(const struct exchange *what, const struct request *request)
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

static int send_exchange(const struct exchange *what, struct request *request)
{
    struct rm_dispatch dispatch = {.sqe = what->sqe, .most = what->most};
    struct rm_call record = {.number = what->call};
    int status;

    put_arguments(what, request, record.arguments);
    if (what->call) {
        dispatch.call = memcpy(request->memory, &record, sizeof record);
    } else if (what->count) {
        dispatch.sqe.addr = record.arguments[0];
        if (what->sqe.opcode != RM_OP_URING_CMD)
            dispatch.sqe.off = record.arguments[1];
    }
    for (;;) {
        if (request->file && file_is_lost(request->file))
            return -EIO;
        if (what->new_files)
            request->proxy = rm_proxy_number();
        if ((status = request_send(request, &dispatch)) != -RM_EAGAIN || (status = call_wait()) < 0)
            break;
    }
    if (status == 0)
        request->new_files = what->new_files;
    return status;
}

long exchange(const struct exchange *what)
{
    struct call *call = this_call;
    size_t size = block_size(what);
    int status = AWAIT(what->overtakes_writes || writing_has_settled());

    if (status < 0 || (status = request_take(size, size, call->file, &call->request)) < 0)
        return status;
    struct request *request = call->request;

    /* The answer may be news that a file has changed. */
    reading_expect_changes();
    status = send_exchange(what, request);
    request->is_a_guess = what->needs_no_answer;
    if (status == 0 && !what->needs_no_answer && (status = AWAIT(!request->is_flying)) == 0) {
        status = request->result;
        if (what->new_files && !request_claim_files(request))
            status = -ECONNRESET;
        if (status >= 0)
            take_results(what, request);
    }
    call->request = NULL;
    request_release(request);
    return status;
}

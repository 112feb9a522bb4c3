/* A chain starts from one of these promises. */
#include <ringmaster/arena.h>
#include <string.h>

#include "entry.h"
#include "exclusion.h"
#include "pool.h"
#include "promise.h"

/* A transfer takes the largest chunk in this range that the quota has room for. */
#define MAX_CHUNK (64UL << 10)
#define MIN_CHUNK (2UL << 10)

static bool await_entry(struct rm_work *work)
{
    return work->entry->state == RM_ENTRY_DONE && rm_work_resolve(work, work->entry->result);
}

rm_promise rm_promise_entry(struct rm_entry *entry)
{
    RM_EXCLUSIVE;
    if (!entry)
        return -RM_ENOBUFS;
    struct rm_work work = {.advance = await_entry, .entry = entry};
    rm_promise promise = rm_entry_adopt(entry) ? rm_promise_new(&work) : -RM_EINVAL;

    if (promise < 0)
        rm_entry_abandon(entry);
    else
        rm_entries_advance();
    return promise;
}

static bool await_arena(struct rm_work *work)
{
    int result = rm_arena_open(work->arena_size);

    if (result == -RM_EAGAIN || result == -RM_EMFILE ||
        (result == -RM_EDQUOT && (size_t)rm_pool_largest() >= work->arena_size))
        return false;
    work->arena = result > 0 ? result : 0;
    return rm_work_resolve(work, result);
}

rm_promise rm_promise_arena(size_t size)
{
    return rm_promise_new(&(struct rm_work){.advance = await_arena, .arena_size = size});
}

static int stage_chunk(struct rm_entry *entry)
{
    size_t size = entry->count < MAX_CHUNK ? entry->count : MAX_CHUNK;
    int status = rm_entry_alloc_scratch(entry, size);

    for (size_t less = MAX_CHUNK / 2; status == -RM_EDQUOT && less >= MIN_CHUNK; less /= 2)
        if (less < size)
            status = rm_entry_alloc_scratch(entry, size = less);
    if (status < 0)
        return status;
    if (entry->in[0])
        memcpy(entry->scratch, entry->in[0], size);
    entry->request.sqe.addr = entry->scratch_address;
    entry->request.sqe.len = (uint32_t)size;
    entry->request.max_result = (int32_t)size;
    return 0;
}

static int finish_chunk(struct rm_entry *entry, int size)
{
    if (entry->out[0])
        rm_copy_from_shared(entry->out[0], entry->scratch, (size_t)size);
    return size;
}

static bool is_next_in_order(const struct rm_work *work)
{
    for (size_t i = 0; i < RM_MAX_PROMISES; i++) {
        const struct rm_work *other = &rm_promises[i].work;

        if (rm_promises[i].handle && other->advance == work->advance &&
            other->transfer.fd == work->transfer.fd &&
            other->transfer.sequence < work->transfer.sequence)
            return false;
    }
    return true;
}

static bool start_chunk(struct rm_work *work, uint8_t opcode)
{
    static const struct rm_operation chunk = {.stage = stage_chunk, .finish = finish_chunk};
    struct rm_entry *entry = is_next_in_order(work) ? rm_entry_get_adopted() : NULL;

    if (!entry)
        return false;
    rm_entry_prepare(entry, &chunk, opcode, work->transfer.fd, 0);
    entry->request.sqe.off = work->transfer.offset;
    entry->in[0] = opcode == RM_OP_WRITE ? work->transfer.memory : NULL;
    entry->out[0] = opcode == RM_OP_READ ? work->transfer.memory : NULL;
    entry->count = work->transfer.left;
    entry->proxy = work->transfer.proxy;
    work->entry = entry;
    return true;
}

/* Frees the entry, and gives its result. */
static int end_chunk(struct rm_work *work)
{
    int result = work->entry->result;

    work->transfer.proxy = work->entry->proxy;
    rm_entry_free(work->entry);
    work->entry = NULL;
    return result;
}

static bool advance_read(struct rm_work *work)
{
    if (!work->entry)
        return start_chunk(work, RM_OP_READ);
    return work->entry->state == RM_ENTRY_DONE && rm_work_resolve(work, end_chunk(work));
}

/* `result` counts what has been written so far. */
static bool advance_write(struct rm_work *work)
{
    if (!work->entry)
        return start_chunk(work, RM_OP_WRITE);
    if (work->entry->state != RM_ENTRY_DONE)
        return false;
    int size = end_chunk(work);

    if (size < 0)
        return rm_work_resolve(work, size);
    if (size == 0 || (size_t)size == work->transfer.left)
        return rm_work_resolve(work, work->result + size);
    work->result += size;
    work->transfer.memory += size;
    work->transfer.left -= (size_t)size;
    if (work->transfer.offset != RM_CURRENT_OFFSET)
        work->transfer.offset += (size_t)size;
    return true;
}

static rm_promise transfer(bool (*advance)(struct rm_work *), int fd, void *memory, size_t size,
                           uint64_t offset)
{
    static uint64_t next_sequence;
    RM_EXCLUSIVE;

    if (size > INT32_MAX)
        return -RM_EINVAL;
    return rm_promise_new(&(struct rm_work){
        .advance = advance,
        .transfer = {fd, memory, size, offset, rm_entry_proxy(), next_sequence++},
    });
}

rm_promise rm_promise_read(int fd, void *to, size_t size, uint64_t offset)
{
    return transfer(advance_read, fd, to, size, offset);
}

rm_promise rm_promise_write(int fd, const void *from, size_t size, uint64_t offset)
{
    return transfer(advance_write, fd, (void *)from, size, offset);
}

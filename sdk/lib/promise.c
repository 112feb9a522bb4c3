#include "promise.h"

#include <ringmaster/arena.h>

#include "entry.h"
#include "exclusion.h"

/* A step may follow a step without end, so one poll makes only so many passes over the table. */
#define MAX_PASSES 8

struct rm_pending rm_promises[RM_MAX_PROMISES];

#define END (rm_promises + RM_MAX_PROMISES)

rm_promise rm_promise_new(const struct rm_work *work)
{
    static unsigned serial;
    RM_EXCLUSIVE;

    for (struct rm_pending *pending = rm_promises; pending < END; pending++) {
        if (pending->handle)
            continue;
        serial = serial % (INT32_MAX / RM_MAX_PROMISES) + 1;
        *pending = (struct rm_pending){
            .work = *work,
            .handle = (int)(serial * RM_MAX_PROMISES) + (int)(pending - rm_promises),
            .deadline = RM_NEVER,
        };
        return pending->handle;
    }
    return -RM_ENOBUFS;
}

rm_promise rm_promise_value(int result)
{
    return result < 0 ? result : rm_promise_new(&(struct rm_work){.result = result});
}

bool rm_work_resolve(struct rm_work *work, int result)
{
    work->advance = NULL;
    work->result = result;
    return true;
}

static struct rm_pending *find(rm_promise handle)
{
    struct rm_pending *pending = &rm_promises[(unsigned)handle % RM_MAX_PROMISES];

    return handle > 0 && pending->handle == handle && !pending->is_chained ? pending : NULL;
}

/* Returns the result of a handle that `find` refuses. */
static int failure_of(rm_promise handle)
{
    return handle < 0 ? handle : -RM_EBADF;
}

static int take_result(struct rm_pending *pending)
{
    if (pending->work.entry)
        rm_entry_free(pending->work.entry);
    pending->handle = 0;
    return pending->work.result;
}

/* Releases all that the work holds or waits for. */
static void abandon(struct rm_work *work)
{
    for (const struct rm_work *part = work;; part = &part->first->work) {
        if (part->entry)
            rm_entry_abandon(part->entry);
        if (part->arena)
            rm_arena_close(part->arena);
        if (!part->first)
            break;
        part->first->handle = 0;
    }
    *work = (struct rm_work){0};
}

void rm_promise_drop(rm_promise promise)
{
    RM_EXCLUSIVE;
    struct rm_pending *pending = find(promise);

    if (pending) {
        abandon(&pending->work);
        pending->handle = 0;
    }
}

static bool waits_for(const struct rm_pending *chain, const struct rm_pending *part)
{
    while (chain && chain != part)
        chain = chain->work.first;
    return chain;
}

/* `next` frees its place, so a step that goes on by chaining itself uses no more each time. */
static void take_over(struct rm_pending *pending, rm_promise handle)
{
    struct rm_pending *next = find(handle);

    if (!next || waits_for(next, pending)) {
        rm_work_resolve(&pending->work, failure_of(handle));
        return;
    }
    pending->work = next->work;
    if (next->deadline < pending->deadline)
        pending->deadline = next->deadline;
    next->handle = 0;
}

static bool run_step(struct rm_work *work)
{
    struct rm_pending *pending = (struct rm_pending *)work;
    rm_promise handle = pending->handle;

    if (work->first && work->first->work.advance)
        return false;
    int result = work->first ? take_result(work->first) : work->result;

    work->first = NULL;
    if (result < 0 && !work->step.takes_errors)
        return rm_work_resolve(work, result);

    rm_promise next = work->step.run(result, work->step.context);

    /* The step may have dropped the chain that it is part of. */
    if (pending->handle == handle)
        take_over(pending, next);
    else
        rm_promise_drop(next);
    return true;
}

static rm_promise chain(rm_promise handle, rm_step step, void *context, bool takes_errors)
{
    RM_EXCLUSIVE;
    struct rm_pending *first = find(handle);

    if (!first && !takes_errors)
        return failure_of(handle);

    rm_promise chained = rm_promise_new(&(struct rm_work){
        .advance = run_step,
        .result = failure_of(handle),
        .first = first,
        .step = {step, context, takes_errors},
    });

    if (chained < 0)
        rm_promise_drop(handle);
    else if (first)
        first->is_chained = true;
    return chained;
}

rm_promise rm_then(rm_promise first, rm_step step, void *context)
{
    return chain(first, step, context, false);
}

rm_promise rm_always(rm_promise first, rm_step step, void *context)
{
    return chain(first, step, context, true);
}

rm_promise rm_timeout(rm_promise promise, uint64_t nanoseconds)
{
    RM_EXCLUSIVE;
    struct rm_pending *pending = find(promise);
    uint64_t now = rm_now_ns();

    if (pending && pending->deadline > now && nanoseconds < pending->deadline - now)
        pending->deadline = now + nanoseconds;
    return promise;
}

static bool is_unfinished(const struct rm_pending *pending)
{
    return pending->handle && pending->work.advance;
}

static void advance_all(void)
{
    bool has_changed = true;

    for (unsigned pass = 0; pass < MAX_PASSES && has_changed; pass++) {
        has_changed = false;
        rm_entries_advance();
        for (struct rm_pending *pending = rm_promises; pending < END; pending++)
            if (is_unfinished(pending))
                has_changed |= pending->work.advance(&pending->work);
    }
    if (has_changed)
        rm_entries_advance();
}

static bool expire_all(void)
{
    uint64_t now = rm_now_ns();
    bool has_changed = false;

    for (struct rm_pending *pending = rm_promises; pending < END; pending++) {
        if (is_unfinished(pending) && pending->deadline <= now) {
            abandon(&pending->work);
            has_changed = rm_work_resolve(&pending->work, -RM_ETIMEDOUT);
        }
    }
    return has_changed;
}

bool rm_promise_poll(rm_promise promise, int *result)
{
    static bool is_polling;
    RM_EXCLUSIVE;

    /* A step that polls only looks. A result that has come counts, however late the poll. */
    if (!is_polling) {
        is_polling = true;
        advance_all();
        if (expire_all())
            advance_all();
        is_polling = false;
    }
    struct rm_pending *pending = find(promise);

    if (pending && pending->work.advance)
        return false;
    *result = pending ? take_result(pending) : failure_of(promise);
    return true;
}

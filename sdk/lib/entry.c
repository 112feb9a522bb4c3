/* An entry is prepared, waiting, in flight, then done. Every list here is private and bounded. */
#include "entry.h"

#include "exclusion.h"
#include "requests.h"
#include "ring.h"

_Static_assert(RM_MAX_ENTRIES <= RM_DISPATCH_CAPACITY, "every entry can be in flight");

struct queue {
    struct rm_entry *first, *last;
};

static struct rm_entry entries[RM_MAX_ENTRIES];
static size_t ever_used;
static struct rm_entry *unused;
static struct queue prepared, waiting, done;
static bool has_cancels_to_send;

static void append(struct queue *queue, struct rm_entry *entry, enum rm_entry_state state)
{
    entry->state = (uint8_t)state;
    entry->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = entry;
    queue->last = entry;
}

static struct rm_entry *take_first(struct queue *queue)
{
    struct rm_entry *entry = queue->first;

    if (entry)
        queue->first = entry->next;
    return entry;
}

uint64_t rm_entry_proxy(void)
{
    return rm_ring_is_mapped() ? rm_ring_generation() + 1 : 0;
}

static struct rm_entry *take_unused(enum rm_entry_owner owner)
{
    struct rm_entry *entry = unused;

    if (entry)
        unused = entry->next;
    else if (ever_used < RM_MAX_ENTRIES)
        entry = &entries[ever_used++];
    else
        return NULL;
    entry->owner = (uint8_t)owner;
    entry->is_linked = false;
    entry->user_data = entry->file_count = 0;
    entry->proxy = rm_entry_proxy();
    rm_prep_nop(entry);
    return entry;
}

struct rm_entry *rm_get_entry(void)
{
    RM_EXCLUSIVE;
    struct rm_entry *entry = take_unused(RM_OWNER_PEEK);

    if (entry) {
        entry->user = rm_library_user;
        append(&prepared, entry, RM_ENTRY_PREPARED);
    }
    return entry;
}

struct rm_entry *rm_entry_get_adopted(void)
{
    struct rm_entry *entry = take_unused(RM_OWNER_PROMISE);

    if (entry)
        append(&waiting, entry, RM_ENTRY_WAITING);
    return entry;
}

void rm_entry_free(struct rm_entry *entry)
{
    entry->state = RM_ENTRY_FREE;
    entry->next = unused;
    unused = entry;
}

void rm_set_data(struct rm_entry *entry, uint64_t user_data)
{
    entry->user_data = user_data;
}

void rm_link(struct rm_entry *entry)
{
    entry->is_linked = true;
}

/*
 * The program will never learn of the files that it opened, so it closes them before it is freed.
 */
static void discard(struct rm_entry *entry)
{
    if (!entry->file_count) {
        rm_entry_free(entry);
        return;
    }
    rm_entry_prepare(entry, NULL, RM_OP_CLOSE, entry->files[--entry->file_count], 0);
    append(&waiting, entry, RM_ENTRY_WAITING);
}

static void complete(void *context, int result)
{
    struct rm_entry *entry = context;
    const struct rm_operation *operation = entry->operation;

    if (operation) {
        if (result >= 0 && operation->opens_file)
            entry->files[entry->file_count++] = result;
        if (result >= 0 && operation->finish)
            result = operation->finish(entry, result);
        rm_entry_free_scratch(entry);
    }
    rm_unpin(&entry->pins);
    entry->result = result;
    entry->wants_cancel = false;
    entry->state = RM_ENTRY_DONE;
    if (entry->owner == RM_OWNER_PEEK)
        append(&done, entry, RM_ENTRY_DONE);
    else if (entry->owner == RM_OWNER_NONE)
        discard(entry);
}

/* A chain is the entries from `first` to the first that isn't linked. */
static struct rm_entry *next_in_chain(const struct rm_entry *entry)
{
    return entry->is_linked ? entry->next : NULL;
}

/* Returns whether anything keeps the chain from Linux for good. */
static bool must_fail(struct rm_entry *first, int connection)
{
    unsigned length = 0;
    bool has_failed = false;

    for (struct rm_entry *entry = first; entry; entry = next_in_chain(entry)) {
        bool must_end = entry->shots || (entry->operation && entry->operation->is_served);

        if (!entry->result && entry->is_linked && (++length >= RM_MAX_CHAIN || must_end))
            entry->result = -RM_EINVAL;
        if (!entry->result && connection == -RM_ENODEV)
            entry->result = connection;
        /* Its descriptors would name other files there. */
        if (!entry->result && entry->proxy && entry->proxy != rm_entry_proxy())
            entry->result = -RM_ECONNRESET;
        has_failed |= entry->result != 0;
    }
    return has_failed;
}

static void fail_chain(struct rm_entry *entry)
{
    while (entry) {
        struct rm_entry *next = next_in_chain(entry);

        complete(entry, entry->result ? entry->result : -RM_ECANCELED);
        entry = next;
    }
}

static bool is_shortage(int status)
{
    return status == -RM_EAGAIN || status == -RM_EDQUOT;
}

/* Entries get memory in order: once one has met a `shortage`, the rest do too. */
static int stage_chain(struct rm_entry *first, int *shortage)
{
    for (struct rm_entry *entry = first; entry; entry = next_in_chain(entry)) {
        if (!entry->operation || !entry->operation->stage)
            continue;
        int status = *shortage ? *shortage : entry->operation->stage(entry);

        if (is_shortage(status))
            return *shortage = status;
        if (status < 0)
            entry->result = status;
        if (entry->result)
            return entry->result;
    }
    return 0;
}

static void set_request(struct rm_entry *entry)
{
    entry->request.sqe.flags = entry->is_linked ? RM_SQE_LINK : 0;
    entry->request.handler = complete;
    entry->request.context = entry;
}

/* This is not inlined, so that only chains need this much stack. */
static __attribute__((noinline)) int dispatch_chain(struct rm_entry *first)
{
    struct rm_dispatch requests[RM_MAX_CHAIN];
    size_t count = 0;

    for (struct rm_entry *entry = first; entry; entry = next_in_chain(entry)) {
        set_request(entry);
        requests[count++] = entry->request;
    }
    return rm_dispatch(requests, count);
}

static int dispatch(struct rm_entry *first)
{
    if (first->is_linked)
        return dispatch_chain(first);
    set_request(first);
    return rm_dispatch(&first->request, 1);
}

/* Returns 0 if the chain has gone to Linux or has failed, and otherwise what it waits for. */
static int send_chain(struct rm_entry *first, int *connection, int *shortage)
{
    int status = *connection;
    bool has_failed = must_fail(first, status);

    if (!has_failed && status == 0) {
        status = stage_chain(first, shortage);
        has_failed = status < 0 && !is_shortage(status);
    }
    if (has_failed) {
        fail_chain(first);
        return 0;
    }
    if (status == 0)
        status = *connection = dispatch(first);
    for (struct rm_entry *entry = first, *next; entry; entry = next) {
        next = next_in_chain(entry);
        if (status == 0) {
            entry->state = RM_ENTRY_IN_FLIGHT;
            entry->proxy = rm_entry_proxy();
        } else {
            rm_entry_free_scratch(entry);
            append(&waiting, entry, RM_ENTRY_WAITING);
        }
    }
    return status;
}

static void send_cancels(void)
{
    has_cancels_to_send = false;
    for (struct rm_entry *entry = entries; entry < entries + ever_used; entry++) {
        if (entry->wants_cancel) {
            int status = rm_dispatch_cancel(entry);

            entry->wants_cancel = status < 0 && status != -RM_ENOENT;
            has_cancels_to_send |= entry->wants_cancel;
        }
    }
}

static int send_waiting(void)
{
    struct rm_entry *next = waiting.first;
    int shortage = 0, first_status = 0;

    if (has_cancels_to_send)
        send_cancels();
    if (!next)
        return 0;
    int connection = rm_ring_is_mapped() && !rm_ring_is_stale() ? 0 : rm_request_connect();

    /* Those that must go on waiting join the queue again, in order. */
    waiting.first = NULL;
    while (next) {
        struct rm_entry *first = next;

        while (next_in_chain(next))
            next = next->next;
        next = next->next;

        int status = send_chain(first, &connection, &shortage);

        first_status = first_status ? first_status : status;
    }
    return first_status;
}

int rm_submit(void)
{
    RM_EXCLUSIVE;
    /* Completions may bring memory or free slots. */
    if (waiting.first)
        rm_dispatch_collect();
    struct queue all = prepared;

    prepared.first = NULL;
    for (struct rm_entry *entry; (entry = take_first(&all));) {
        if (entry->user == rm_library_user)
            append(&waiting, entry, RM_ENTRY_WAITING);
        else
            append(&prepared, entry, RM_ENTRY_PREPARED);
    }
    if (waiting.first)
        waiting.last->is_linked = false;
    return send_waiting();
}

void rm_entries_advance(void)
{
    rm_dispatch_collect();
    if (waiting.first || has_cancels_to_send)
        send_waiting();
}

int rm_peek(struct rm_outcome *outcome)
{
    RM_EXCLUSIVE;
    if (!done.first)
        rm_entries_advance();

    struct rm_entry *entry = take_first(&done);

    if (!entry) {
        rm_dispatch_yield_poller();
        return rm_dispatch_take_error() ? -RM_EPROTO : -RM_EAGAIN;
    }
    bool more = entry->shots > 1 && entry->result >= 0;

    *outcome = (struct rm_outcome){entry->user_data, entry->result, more};
    if (more) {
        entry->shots--;
        entry->result = entry->file_count = 0;
        append(&waiting, entry, RM_ENTRY_WAITING);
        send_waiting();
    } else {
        rm_entry_free(entry);
    }
    return 0;
}

static void cancel(struct rm_entry *entry)
{
    entry->shots = 0;
    if (entry->state == RM_ENTRY_WAITING && !entry->result)
        entry->result = -RM_ECANCELED;
    if (entry->state == RM_ENTRY_IN_FLIGHT)
        has_cancels_to_send = entry->wants_cancel = true;
}

int rm_cancel(uint64_t user_data)
{
    RM_EXCLUSIVE;
    int count = 0;

    for (struct rm_entry *entry = entries; entry < entries + ever_used; entry++) {
        if (entry->state >= RM_ENTRY_WAITING && entry->owner == RM_OWNER_PEEK &&
            entry->user_data == user_data) {
            cancel(entry);
            count++;
        }
    }
    send_waiting();
    return count ? count : -RM_ENOENT;
}

bool rm_entry_adopt(struct rm_entry *entry)
{
    struct rm_entry *rest = prepared.first, *previous = NULL;
    bool is_alone = !entry->is_linked && !entry->shots;

    prepared.first = NULL;
    while (rest) {
        struct rm_entry *other = rest;

        rest = other->next;
        if (other == entry && previous && previous->is_linked) {
            /* Otherwise it would be linked to an unrelated entry. */
            previous->is_linked = is_alone = false;
        }
        if (other->user == entry->user)
            previous = other;
        if (other != entry)
            append(&prepared, other, RM_ENTRY_PREPARED);
    }
    entry->owner = RM_OWNER_PROMISE;
    entry->is_linked = false;
    append(&waiting, entry, RM_ENTRY_WAITING);
    return is_alone;
}

void rm_entry_abandon(struct rm_entry *entry)
{
    entry->owner = RM_OWNER_NONE;
    entry->out[0] = entry->out[1] = NULL;
    if (entry->state == RM_ENTRY_DONE)
        discard(entry);
    else
        cancel(entry);
    send_waiting();
}

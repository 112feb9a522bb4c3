/* An entry's internals are shared by the files that prepare entries, and by promises. */
#ifndef RM_ENTRY_H
#define RM_ENTRY_H

#include <ringmaster/io.h>

#include "dispatch.h"
#include "pins.h"

enum rm_entry_state {
    RM_ENTRY_FREE,
    RM_ENTRY_PREPARED,
    RM_ENTRY_WAITING, /* submitted, but Linux hasn't been given it */
    RM_ENTRY_IN_FLIGHT,
    RM_ENTRY_DONE,
};

enum rm_entry_owner {
    RM_OWNER_PEEK,
    RM_OWNER_PROMISE,
    RM_OWNER_NONE,
};

/* These hooks distinguish one kind of operation from another. Each is optional. */
struct rm_operation {
    /* Copies private arguments to a scratch block. It may be run again, with a new block. */
    int (*stage)(struct rm_entry *entry);
    /* After a success, checks the scratch block and copies from it. Returns the result. */
    int (*finish)(struct rm_entry *entry, int result);
    bool is_served, opens_file;
};

struct rm_entry {
    struct rm_dispatch request;
    const struct rm_operation *operation;
    const void *in[2];
    void *out[2]; /* may become NULL while it is in flight */
    size_t count; /* of bytes or iovecs */
    void *scratch;
    uint64_t scratch_address;
    uint32_t scratch_size;
    uint32_t shots; /* left to a multishot entry, this one included */
    int result;     /* before it is in flight, an error that keeps it from Linux */
    int files[2];   /* that it has opened: the first `file_count` */
    int user;       /* the thread that is preparing it */
    uint8_t file_count, state, owner;
    bool is_linked, wants_cancel;
    uint64_t user_data, proxy;
    struct rm_pins pins;
    struct rm_entry *next;
};

/* Preparing */

/* `operation` may be NULL. A result above `max_result` is invalid. */
void rm_entry_prepare(struct rm_entry *entry, const struct rm_operation *operation, uint8_t opcode,
                      int fd, int32_t max_result);

/* Pins a buffer of the program's and gives the proxy's address for it, or fails the entry. */
uint64_t rm_entry_buffer(struct rm_entry *entry, const void *buffer, size_t size);

/* Prepares a read, write, send or the like, on one buffer. */
void rm_entry_prepare_transfer(struct rm_entry *entry, const struct rm_operation *operation,
                               uint8_t opcode, int fd, const void *buffer, size_t size);

/* This is an iovec as the proxy sees it. */
struct rm_proxy_iovec {
    uint64_t address, size;
};

/* Calls rm_entry_buffer for each part, and sets the largest result. `translated` may be NULL. */
void rm_entry_vector(struct rm_entry *entry, const struct rm_iovec *iov, size_t count,
                     struct rm_proxy_iovec *translated);

/* Allocates the scratch block, or fails as rm_pool_alloc does. */
int rm_entry_alloc_scratch(struct rm_entry *entry, size_t size);
void rm_entry_free_scratch(struct rm_entry *entry);

/* This gives the proxy's address for a member of the structure in the scratch block. */
#define RM_SCRATCH_ADDRESS(entry, type, member) ((entry)->scratch_address + offsetof(type, member))

/* Copies from shared memory, so that what is checked afterwards can't be read from there again. */
void rm_copy_from_shared(void *to, const void *shared, size_t size);

/* This is a socket address as it is laid out in a scratch block. */
struct rm_shared_address {
    uint32_t size;
    uint8_t bytes[sizeof(struct rm_sockaddr_un) - 1];
};

/* Returns the size of the address that it has copied in, or RM_EINVAL. */
int rm_address_to_shared(struct rm_shared_address *shared, const struct rm_address *address);

/* `size` is what Linux claims. `address` may be NULL. Returns 0 or RM_EPROTO. */
int rm_address_from_shared(struct rm_address *address, const struct rm_shared_address *shared,
                           uint32_t size);

/* For promises */

/* Returns the number of the proxy that a new entry belongs to. */
uint64_t rm_entry_proxy(void);

/* Submits only this entry, and hides its outcome from rm_peek. Returns false if it was linked. */
bool rm_entry_adopt(struct rm_entry *entry);

/* Combines rm_get_entry and rm_entry_adopt. Prepare the entry before any other call. */
struct rm_entry *rm_entry_get_adopted(void);

/* Handles completions, and submits the entries that are waiting. */
void rm_entries_advance(void);

/* Free an adopted entry once its result has been used, or abandon it at any time. */
void rm_entry_free(struct rm_entry *entry);
void rm_entry_abandon(struct rm_entry *entry);

#endif

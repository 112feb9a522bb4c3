/*
 * Files, pipes and sockets, in the manner of liburing: get an entry, prepare it, submit, and peek.
 *
 * Each entry yields exactly one outcome, unless it is multishot. Its result is that of Linux's call
 * of the same name, or a negated RM_E... value:
 *
 *   RM_EFAULT      a buffer is not in shared memory
 *   RM_EPROTO      Linux's answer is not valid
 *   RM_ECONNRESET  its proxy has been replaced, and its files are gone; see rm_proxy_number
 *   RM_ECANCELED   it was cancelled, or another in its chain failed
 *   RM_ENODEV      the enclave has no `shared_memory`
 *
 * Only what is called `buffer`, and what an iovec points to, must be shared: see
 * <ringmaster/arena.h>. All other arguments may be private. Keep those that are read until
 * rm_submit has returned 0 or the outcome has come, and those that are written until the outcome.
 *
 * None of this may be used by a signal handler that might have interrupted it.
 */
#ifndef RINGMASTER_IO_H
#define RINGMASTER_IO_H

#include <ringmaster.h>
#include <ringmaster/linux.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RM_MAX_ENTRIES 48
#define RM_MAX_CHAIN   8
#define RM_MAX_IOVECS  64

/* It is in private memory, and is yours until rm_submit. */
struct rm_entry;

/* Returns NULL while all are in use. An entry is in use until its last outcome has been taken. */
struct rm_entry *rm_get_entry(void);

void rm_set_data(struct rm_entry *entry, uint64_t user_data);

/*
 * The next entry starts only once this one has fully succeeded. RM_EINVAL is the result of a chain
 * that is too long, or that goes on after a multishot entry or one that the proxy serves.
 */
void rm_link(struct rm_entry *entry);

/*
 * Submits every entry that this thread has got since its last call. Returns 0 if none is left
 * waiting to go to Linux. Otherwise they go during a later rm_submit or rm_peek, and it says what
 * they await: RM_EAGAIN for Linux; RM_EDQUOT for shared memory to be given back; RM_EPROTO for
 * sound rings.
 */
int rm_submit(void);

struct rm_outcome {
    uint64_t user_data;
    int result;
    bool more; /* a multishot entry will yield another */
};

/*
 * Takes the oldest outcome and returns 0. Or it fails: RM_EAGAIN if there is none yet; RM_EPROTO if
 * the rings are corrupt, or a forged completion was discarded.
 */
int rm_peek(struct rm_outcome *outcome);

/*
 * Tries to end early each submitted entry with this `user_data`. Each still yields an outcome, and
 * keeps its buffers until then. Returns how many there are, or RM_ENOENT.
 */
int rm_cancel(uint64_t user_data);

/* Files. `dirfd` may be RM_AT_FDCWD, and `offset` RM_CURRENT_OFFSET. */

void rm_prep_nop(struct rm_entry *entry);
void rm_prep_openat(struct rm_entry *entry, int dirfd, const char *path, int flags, unsigned mode);
void rm_prep_close(struct rm_entry *entry, int fd);
void rm_prep_read(struct rm_entry *entry, int fd, void *buffer, size_t size, uint64_t offset);
void rm_prep_write(struct rm_entry *entry, int fd, const void *buffer, size_t size,
                   uint64_t offset);
void rm_prep_readv(struct rm_entry *entry, int fd, const struct rm_iovec *iov, size_t count,
                   uint64_t offset);
void rm_prep_writev(struct rm_entry *entry, int fd, const struct rm_iovec *iov, size_t count,
                    uint64_t offset);
void rm_prep_fsync(struct rm_entry *entry, int fd, unsigned flags);
void rm_prep_ftruncate(struct rm_entry *entry, int fd, uint64_t size);
void rm_prep_fallocate(struct rm_entry *entry, int fd, int mode, uint64_t offset, uint64_t size);
void rm_prep_statx(struct rm_entry *entry, int dirfd, const char *path, int flags, unsigned mask,
                   struct rm_statx *status);
void rm_prep_mkdirat(struct rm_entry *entry, int dirfd, const char *path, unsigned mode);
void rm_prep_unlinkat(struct rm_entry *entry, int dirfd, const char *path, int flags);
void rm_prep_renameat(struct rm_entry *entry, int old_dirfd, const char *old_path, int new_dirfd,
                      const char *new_path, unsigned flags);
void rm_prep_linkat(struct rm_entry *entry, int old_dirfd, const char *old_path, int new_dirfd,
                    const char *new_path, int flags);
void rm_prep_symlinkat(struct rm_entry *entry, const char *target, int dirfd, const char *path);

/* The result is the set of RM_POLL... events that have happened. */
void rm_prep_poll(struct rm_entry *entry, int fd, unsigned events);

/* Sockets. An address that is written may be NULL. */

void rm_prep_bind(struct rm_entry *entry, int fd, const struct rm_address *address);
void rm_prep_listen(struct rm_entry *entry, int fd, int backlog);
void rm_prep_accept(struct rm_entry *entry, int fd, struct rm_address *peer);
void rm_prep_connect(struct rm_entry *entry, int fd, const struct rm_address *address);
void rm_prep_shutdown(struct rm_entry *entry, int fd, int how);
void rm_prep_send(struct rm_entry *entry, int fd, const void *buffer, size_t size, int flags);
void rm_prep_recv(struct rm_entry *entry, int fd, void *buffer, size_t size, int flags);
void rm_prep_sendto(struct rm_entry *entry, int fd, const void *buffer, size_t size, int flags,
                    const struct rm_address *address);
void rm_prep_recvfrom(struct rm_entry *entry, int fd, void *buffer, size_t size, int flags,
                      struct rm_address *sender);
void rm_prep_sendmsg(struct rm_entry *entry, int fd, const struct rm_msghdr *message, int flags);
void rm_prep_recvmsg(struct rm_entry *entry, int fd, struct rm_msghdr *message, int flags);

/*
 * Yields up to `max_connections` connections, and ends early at an error. The next is accepted only
 * once rm_peek has given the last, so a flood of them waits in Linux's backlog.
 */
void rm_prep_multishot_accept(struct rm_entry *entry, int fd, uint32_t max_connections);

/* The proxy serves these itself, in order. They can't be cancelled once it has them. */

void rm_prep_pipe(struct rm_entry *entry, int ends[2]);
void rm_prep_socket(struct rm_entry *entry, int family, int type, int protocol);
void rm_prep_getsockname(struct rm_entry *entry, int fd, struct rm_address *address);
void rm_prep_getpeername(struct rm_entry *entry, int fd, struct rm_address *address);
void rm_prep_setsockopt(struct rm_entry *entry, int fd, int level, int name, const void *value,
                        size_t size);
/* The result is the size of the value. */
void rm_prep_getsockopt(struct rm_entry *entry, int fd, int level, int name, void *value,
                        size_t size);

#ifdef __cplusplus
}
#endif

#endif

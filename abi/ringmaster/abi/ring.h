/*
 * The rings that a proxy shares with its enclave: one page of indices and completions, then one of
 * submissions. Enclaves build without Linux's headers, so the part of io_uring that they use is
 * restated here; the proxy's build checks it against the real one.
 */
#ifndef RINGMASTER_ABI_RING_H
#define RINGMASTER_ABI_RING_H

#ifdef __KERNEL__
#include <linux/types.h>
#else
#include <stdint.h>
#endif

#include <ringmaster/abi/memory.h>

#define RM_SQ_ENTRIES 64U
#define RM_CQ_ENTRIES 128U

/* Byte offsets into the first page. Linux chooses them. */
struct rm_ring_layout {
    uint16_t sq_head, sq_tail, sq_flags;
    uint16_t cq_head, cq_tail, cqes;
    uint16_t unused[2];
};

/* A write that an enclave had accepted when it faulted. The proxy finishes it. */
struct rm_last_write {
    uint64_t address : 48, fd : 16;
    uint64_t offset;
    uint32_t size;
    uint32_t ticket; /* RM_SHORT_TICKET of the request that is writing it, or 0 */
};

#define RM_SHORT_TICKET(ticket) ((uint32_t)((ticket) ^ (ticket) >> 32))
#define RM_MOST_LAST_WRITES     64

/* The end of the first page, which io_uring leaves alone. Each word is only a hint. */
struct rm_ring_notes {
    struct rm_last_write last_writes[RM_MOST_LAST_WRITES];
    uint64_t last_write_count;
    uint64_t calendar; /* by the module: nanoseconds from 1970 to when the counter was 0 */
    uint32_t replaced; /* by the module: the secure OS has newer rings */
    uint32_t
        orphaned; /* by a restarted enclave: these served its last life, and it needs new ones */
};

#define RM_RING_NOTES (4096 - sizeof(struct rm_ring_notes))

struct rm_sqe {
    uint8_t opcode;
    uint8_t flags;
    uint16_t ioprio;
    int32_t fd;
    uint64_t off;
    uint64_t addr;
    uint32_t len;
    uint32_t op_flags;
    uint64_t user_data;
    uint16_t buffer_group, personality;
    uint32_t address_size; /* of a send's address, which is in `off` */
    uint64_t command_flags, unused;
};

struct rm_cqe {
    uint64_t user_data;
    int32_t res;
    uint32_t flags;
};

#define RM_OP_NOP          0
#define RM_OP_READV        1
#define RM_OP_WRITEV       2
#define RM_OP_FSYNC        3
#define RM_OP_POLL_ADD     6
#define RM_OP_SENDMSG      9
#define RM_OP_RECVMSG      10
#define RM_OP_ACCEPT       13
#define RM_OP_ASYNC_CANCEL 14
#define RM_OP_CONNECT      16
#define RM_OP_FALLOCATE    17
#define RM_OP_OPENAT       18
#define RM_OP_CLOSE        19
#define RM_OP_STATX        21
#define RM_OP_READ         22
#define RM_OP_WRITE        23
#define RM_OP_SEND         26
#define RM_OP_RECV         27
#define RM_OP_SHUTDOWN     34
#define RM_OP_RENAMEAT     35
#define RM_OP_UNLINKAT     36
#define RM_OP_MKDIRAT      37
#define RM_OP_SYMLINKAT    38
#define RM_OP_LINKAT       39
#define RM_OP_URING_CMD    46
#define RM_OP_FTRUNCATE    55
#define RM_OP_BIND         56
#define RM_OP_LISTEN       57

#define RM_SQE_FIXED_FILE   1U
#define RM_SQE_LINK         4U
#define RM_SQE_IN_A_WORKER  16U
#define RM_SQE_SKIP_SUCCESS 64U
#define RM_CQE_MORE         2U

#define RM_SQ_NEED_WAKEUP 1U
#define RM_AT_FDCWD       (-100)

/* The proxy registers the module's device as this fixed file. */
#define RM_MODULE_FILE 0
/* A command to it: share `len` new bytes under the tag in `addr`. */
#define RM_COMMAND_SHARE 1
/* These two give the ID of the proxy's process, and of its parent. */
#define RM_COMMAND_PROCESS 2
#define RM_COMMAND_PARENT  3
/*
 * The poller spins, and so keeps its core from whoever else has a request to serve. With these it
 * steps aside if anyone wants the core: for one turn, or until a worker has completed a request.
 * It doesn't if the completion ring's tail is no longer `len`.
 */
#define RM_COMMAND_YIELD 4
#define RM_COMMAND_SLEEP 5
/*
 * A statx of the basic fields, to `addr`, for the path that follows there. `len` is the folder and
 * `command_flags` are AT_SYMLINK_NOFOLLOW, or AT_EMPTY_PATH for the folder itself. The result is 1,
 * or 0 where only RM_OP_STATX can answer.
 */
#define RM_COMMAND_STATUS 6

#endif

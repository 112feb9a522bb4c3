/*
 * The bytes of secure RAM that `ringmaster check` counts for one of each item. The composer reads
 * the numbers from here, so each must be a literal. Every system's config.c checks them.
 */

/* The most that a name takes, with its text. Each feature's allowance includes its names. */
#define NAME_BYTES (sizeof(struct name) + RM_LONGEST_NAME + 1)
/* In a run queue, which has fewer than two ranks for each task. */
#define RANK_BYTES     (2 * sizeof(uint64_t) + sizeof(struct task *))
#define EDF_RANK_BYTES (RANK_BYTES + 2 * sizeof(uint64_t))

/* For each of Linux's reserves. */
#define RESERVE_ALLOWANCE 272
_Static_assert(sizeof(struct task) + 2 * EDF_RANK_BYTES <= RESERVE_ALLOWANCE,
               "raise the allowance");

/* For the code, and all that no other allowance covers. The linker script checks the sum. */
#define KERNEL_ALLOWANCE 0x40000

#define WINDOW_ALLOWANCE 128
_Static_assert(sizeof(struct window) + NAME_BYTES <= WINDOW_ALLOWANCE, "raise the allowance");

#define ENCLAVE_ALLOWANCE 4096
/* The most by which an enclave exceeds its allowance. KERNEL_ALLOWANCE covers that for so many. */
#define ENCLAVE_EXCESS   1056
#define ENCLAVES_COVERED 100
_Static_assert(sizeof(struct enclave) + sizeof(struct task) + 2 * EDF_RANK_BYTES +
                       sizeof(struct rm_statement) + sizeof(struct digest) + RM_LONGEST_NAME + 1 <=
                   ENCLAVE_ALLOWANCE + ENCLAVE_EXCESS,
               "raise the allowance");

#define CORE_ALLOWANCE 8192
_Static_assert(sizeof(struct core) + (1 << STACK_SHIFT) <= CORE_ALLOWANCE, "raise the allowance");

/* For each page of the quota. */
#define SHARED_PAGE_ALLOWANCE 4
_Static_assert(sizeof *((struct shared_memory *)0)->pages <= SHARED_PAGE_ALLOWANCE,
               "raise the allowance");

#define BUS_STEP_ALLOWANCE 32
_Static_assert(sizeof(struct step) <= BUS_STEP_ALLOWANCE, "raise the allowance");

#define BUS_TEMPLATE_ALLOWANCE 128
_Static_assert(sizeof(struct template) <= BUS_TEMPLATE_ALLOWANCE, "raise the allowance");

/* For a bus, its server and its most requests, each with a grant and a name of two parts. */
#define BUS_ALLOWANCE     16384
#define BUS_REQUEST_BYTES (sizeof(struct request) + sizeof(struct grant) + 2 * NAME_BYTES)
_Static_assert(sizeof(struct bus) + sizeof(struct task) + BUS_MOST_REQUESTS * BUS_REQUEST_BYTES <=
                   BUS_ALLOWANCE,
               "raise the allowance");

/* For each slot, beside its whole chunks. */
#define CHANNEL_MESSAGE_ALLOWANCE 24
_Static_assert(sizeof(struct message) <= CHANNEL_MESSAGE_ALLOWANCE, "raise the allowance");

/* For a lane, its channel, a named port at each end, and the sender's name for the receiver. */
#define CHANNEL_LANE_ALLOWANCE 512
_Static_assert(sizeof(struct lane) + sizeof(struct channel) + 2 * sizeof(struct port) +
                       3 * NAME_BYTES <=
                   CHANNEL_LANE_ALLOWANCE,
               "raise the allowance");

#define REGISTER_RULE_ALLOWANCE 12
_Static_assert(sizeof(struct register_rule) <= REGISTER_RULE_ALLOWANCE, "raise the allowance");

#define REGISTERS_ALLOWANCE 32
_Static_assert(sizeof(struct own_registers) <= REGISTERS_ALLOWANCE, "raise the allowance");

#define SPOOL_ALLOWANCE 4128
_Static_assert(sizeof(struct spool) <= SPOOL_ALLOWANCE, "raise the allowance");

#define SUPERVISION_ALLOWANCE 448
#define SAFE_WRITE_ALLOWANCE  56
_Static_assert(sizeof(struct supervision) + sizeof(struct safe_write) <= SUPERVISION_ALLOWANCE &&
                   sizeof(struct safe_write) <= SAFE_WRITE_ALLOWANCE,
               "raise the allowance");

/* For each thread, and once more for `main`, whose share holds what the threads have in common. */
#define THREAD_ALLOWANCE 2048
_Static_assert(sizeof(struct thread_state) + sizeof(struct task) + NAME_BYTES +
                           (1 + THREADS_MOST_LOCKS) * (sizeof(uint64_t) + 2 * RANK_BYTES) <=
                       THREAD_ALLOWANCE &&
                   sizeof(struct thread_state) + sizeof(struct threads) +
                           THREADS_MOST_LOCKS * NAME_BYTES <=
                       THREAD_ALLOWANCE,
               "raise the allowance");

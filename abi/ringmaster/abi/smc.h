/*
 * Linux to secure OS: fast SMC64 calls in the trusted-OS range, with the result in x0.
 *
 * A region is registered one page per call and then committed, so each call is short. A committed
 * region is never given back. No call waits for another core: it fails with RM_EBUSY instead.
 */
#ifndef RINGMASTER_ABI_SMC_H
#define RINGMASTER_ABI_SMC_H

#define RM_SMC_ABI_VERSION 0x524d0001L

/* -> RM_SMC_ABI_VERSION */
#define RM_SMC_VERSION 0xf2000000UL
/* -> the GIC ID of the doorbell interrupt */
#define RM_SMC_DOORBELL 0xf2000001UL
/* (enclave, physical address): appends a page to the region under construction. */
#define RM_SMC_ADD_PAGE 0xf2000002UL
/* (enclave) -> physical address: takes back the last page that is not yet committed. */
#define RM_SMC_DROP_PAGE 0xf2000003UL
/* (enclave, tag, detail[2]): turns the added pages into a region that the enclave may map. */
#define RM_SMC_COMMIT 0xf2000004UL

/*
 * A later proxy's rings are offered as spare pages. The enclave takes them when it likes, and the
 * pages of its old rings are then the spare ones.
 */
/* (enclave, physical address) */
#define RM_SMC_ADD_SPARE 0xf2000005UL
/* (enclave) -> physical address: takes back a spare page, and withdraws any offer. */
#define RM_SMC_DROP_SPARE 0xf2000006UL
/* (enclave, unused, detail[2]) */
#define RM_SMC_OFFER_SPARE 0xf2000007UL

/*
 * `start: proxy`. Copying and checking run in Linux's time, a slice a call. While a call fails with
 * RM_EINPROGRESS, RM_SMC_RESUME continues it.
 */
/* (enclave) -> the most bytes of the program that it waits for, or 0. */
#define RM_SMC_PROGRAM_SIZE 0xf2000008UL
/* (enclave, physical address, offset): copies one page of the program into secure memory. */
#define RM_SMC_COPY_PROGRAM 0xf2000009UL
/* (enclave, size): starts it, or fails with RM_EBADMSG if neither a hash nor a signature fits. */
#define RM_SMC_START 0xf200000aUL
/* (enclave) */
#define RM_SMC_RESUME 0xf200000bUL

/*
 * -> a number that changes whenever an enclave stops, and the doorbell rings. Linux is to log that,
 * unless this fails with RM_ENODEV because the secure console does.
 */
#define RM_SMC_EXIT_COUNT 0xf200000cUL
/* (enclave, enum rm_status_item) -> the item, or RM_EACCES. */
#define RM_SMC_STATUS 0xf200000dUL

/* Shared buses. Handles count from 0, and past the last these fail with RM_ENOENT. */
/* (handle, position) -> that character of BUS/TEMPLATE, or 0. */
#define RM_SMC_BUS_NAME 0xf200000eUL
/* (handle, select, data) */
#define RM_SMC_BUS_SUBMIT 0xf200000fUL
/* (handle, select) -> what the transfer read, or RM_EAGAIN until it has ended. */
#define RM_SMC_BUS_RESULT 0xf2000010UL

/* -> how many SErrors the dispatcher has dropped while Linux ran. */
#define RM_SMC_BUS_ERRORS 0xf2000011UL

/* The text that a child has left. These fail with RM_ENODEV for any other enclave. */
/* (enclave) -> 0, or a ticket: a multiple of RM_SPOOL_TICKET_STEP, plus the text's size. */
#define RM_SMC_SPOOL_TICKET  0xf2000012UL
#define RM_SPOOL_TICKET_STEP 0x10000
/* (enclave, ticket, index) -> that group of four bytes, or RM_ENOENT once the text has gone. */
#define RM_SMC_SPOOL_READ 0xf2000013UL
/* (enclave, ticket): the text is now Linux's to print, unless this fails. */
#define RM_SMC_SPOOL_TAKE 0xf2000014UL

/* The secure OS's messages. These fail with RM_ENODEV on a board with a secure console. */
/* -> how many bytes it has ever written. The doorbell rings when there are more. */
#define RM_SMC_LOG_END 0xf2000015UL
/* (position) -> that byte, or RM_ENOENT if it has been written over. */
#define RM_SMC_LOG_READ     0xf2000016UL
#define RM_LOG_SIZE         2048
#define RM_LONGEST_LOG_LINE 288

/* (0 if Linux is going down) -> the ticks of silence after which it counts as down. */
#define RM_SMC_HEARTBEAT 0xf2000017UL
/* -> the word that status.h describes. */
#define RM_SMC_LINUX_STATUS 0xf2000018UL
/*
 * (enclave, 0) -> how many pages it had of the last Linux, and lacks; (enclave, 1) -> which is its
 * rings' first. RM_SMC_ADD_PAGE replaces each in turn, and fails with RM_EAGAIN on another core.
 */
#define RM_SMC_LOST_PAGES 0xf2000019UL
/* (enclave): says that its mailbox has a call. It fails with RM_EAGAIN on another core. */
#define RM_SMC_CALL 0xf200001aUL
/* Has an idle core see now, and not at its next poll, that another has started an enclave. */
#define RM_SMC_NUDGE 0xf200001bUL

#define RM_LONGEST_NAME 48

/* The rings' detail is a struct rm_ring_layout. Any other region's is its address in the proxy. */
#define RM_TAG_RINGS 0
/* One page, registered just before the rings, so that a first print needs no round trip. */
#define RM_TAG_OUTPUT 1

#endif

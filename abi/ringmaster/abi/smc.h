/*
 * Linux to secure OS: fast SMC64 calls in the trusted-OS range, with the result in x0.
 *
 * A region is registered one page per call and then committed, so each call is short and the secure
 * OS never reads Linux's memory. A committed region is never given back.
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

/* The rings' detail is a struct rm_ring_layout. Any other region's is its address in the proxy. */
#define RM_TAG_RINGS 0
/* One page, registered just before the rings, so that a first print needs no round trip. */
#define RM_TAG_OUTPUT 1

#endif

/* What the proxy and an enclave's C library agree on about a sealed folder. */
#ifndef RINGMASTER_ABI_SEALED_H
#define RINGMASTER_ABI_SEALED_H

/* The encrypted files are in this folder inside it, and Linux lets nothing be written beside that.
 */
#define RM_SEALED_STORE "/encrypted"

#endif

/* From the drill's Linux module to its probe in the secure OS. A product image has neither. */
#ifndef DRILL_CALLS_H
#define DRILL_CALLS_H

/* (number): all that follows belongs to this scenario. Number 0 is the boot. */
#define DRILL_SMC_BEGIN 0xf200dd00UL
/* (tried, granted): how many more hostile acts it has had, and how many forbidden ones succeeded.
 */
#define DRILL_SMC_COUNT 0xf200dd01UL
/* (ticks): the probe prints its figures and halts, this much later. */
#define DRILL_SMC_FINISH 0xf200dd02UL
/* -> the physical address of a word that an enclave has, and then its value. */
#define DRILL_SMC_FIND_ENCLAVE 0xf200dd03UL
#define DRILL_SMC_PEEK_ENCLAVE 0xf200dd04UL
/* (index) -> how many of Linux's pages that part of the tables holds, or -1 past the last part. */
#define DRILL_SMC_HELD_PAGES 0xf200dd05UL
/* -> whether a watched enclave has yet to hang, or to recover. */
#define DRILL_SMC_IS_HANGING 0xf200dd06UL
/* (enclave) -> how many of its periods have passed since power-on, less its jobs. */
#define DRILL_SMC_UNUSED_PERIODS 0xf200dd07UL

/* Frames that Linux has written, and those that the peer has sent to an enclave, have these there.
 */
#define DRILL_MARK_OFFSET   64
#define DRILL_LINUXS_MARK   "from Linux"
#define DRILL_ENCLAVES_MARK "for an enclave"

#endif

/* What can wake or interrupt an enclave. Signals have Linux's numbers. */
#ifndef RINGMASTER_ABI_EVENTS_H
#define RINGMASTER_ABI_EVENTS_H

#define RM_EVENT_INPUT  1 /* from a device under `interrupts`, or a call from Linux */
#define RM_EVENT_SIGNAL 2 /* a signal has been raised since the last wait */

#define RM_SIGKILL      9 /* stops a child; its library only saves its last writes */
#define RM_SIGUSR1      10
#define RM_SIGSEGV      11 /* never delivered: it is how a parent hears of a fault */
#define RM_SIGUSR2      12
#define RM_SIGALRM      14
#define RM_SIGTERM      15
#define RM_SIGCHLD      17
#define RM_SIGNAL_LIMIT 32

#endif

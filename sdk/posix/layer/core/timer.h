/* The secure OS gives an enclave one alarm, which the program's timers and the scheduler share. */
#ifndef POSIX_TIMER_H
#define POSIX_TIMER_H

#include "signal_state.h"

struct timer {
    struct timer *next;
    /* This is on rm_now_ns's clock, or 0 while the timer is disarmed. */
    uint64_t expiry;
    uint64_t interval;
    /* Its expiries are only counted, and raise no alarm, until this time. */
    uint64_t quiet_until;
    /* Its signal may be 0, for none. */
    struct signal_cause cause;
    /* This is the ID of the thread that gets the signal, or 0 for the program. */
    int receiver;
    /* These expiries were merged into its latest signal. */
    int overruns;
    bool follows_calendar;
};

/* This is the timer behind alarm, setitimer and rm_set_alarm. */
extern struct timer alarm_timer;

void timer_set(struct timer *timer, uint64_t expiry, uint64_t interval);

/* Returns the time until its next expiry, which is 0 only while it is disarmed. */
uint64_t timer_left(const struct timer *timer);

/* Keeps the timers that were set for a date on that date, when the calendar moves forward. */
void timers_follow_calendar(int64_t step);

/* Replaces the time by which the scheduler wants to run, which may be RM_NEVER. */
void timers_set_preemption(uint64_t time);

/* Returns whether a SIGALRM of the secure OS's is the alarm, and not the parent's. */
bool timers_claim_alarm(void);

/* Sends the signals of the timers that have expired, and sets the next alarm. */
void timers_expire(void);

#endif

/* The real header's types, with cpu.c's processor in place of its instructions. */
#ifndef FAKE_CPU_H
#define FAKE_CPU_H

#include_next "arch/aarch64/cpu.h"

#undef READ_SYSREG
#undef WRITE_SYSREG
#undef BARRIER

#define READ_SYSREG(name)         fake_read_##name()
#define WRITE_SYSREG(name, value) fake_write_##name(value)
#define BARRIER(instructions)     ((void)0)

#define cpu_counter                   fake_counter
#define cpu_bus_errors                fake_bus_errors
#define fake_read_cntfrq_el0()        FAKE_COUNTER_HZ
#define fake_read_id_aa64isar0_el1()  0
#define cpu_timer_set                 fake_timer_set
#define cpu_timer_stop                fake_timer_stop
#define cpu_timer_expiry              fake_timer_expiry
#define cpu_wait_for_interrupt        fake_wait_for_interrupt
#define cpu_relax()                   ((void)0)
#define cpu_mask_interrupts           fake_mask_interrupts
#define cpu_leave_context             fake_leave_context
#define cpu_forget_translations       fake_forget_translations
#define cpu_publish_code_and_tables() ((void)0)

#define FAKE_COUNTER_HZ 2000000UL

uint64_t fake_counter(void);
uint64_t fake_bus_errors(void);
void fake_timer_set(uint64_t expiry);
void fake_timer_stop(void);
uint64_t fake_timer_expiry(void);
void fake_wait_for_interrupt(void);
void fake_mask_interrupts(void);
void fake_leave_context(void);
void fake_forget_translations(uint16_t id);
void fake_write_ttbr0_el1(uint64_t value);
uint64_t fake_read_icc_iar1_el1(void);
void fake_write_icc_eoir1_el1(uint64_t id);

#endif

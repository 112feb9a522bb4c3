// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The doorbell is the interrupt with which enclaves wake sleeping pollers. The secure OS names it,
 * so the device tree needs no node. Linux exports no way to wake a poller, so the proxies are woken
 * to do that.
 */
#include <linux/export.h>
#include <linux/interrupt.h>
#include <linux/irq.h>
#include <linux/irqdomain.h>
#include <linux/of.h>
#include <linux/of_irq.h>
#include <linux/sched.h>
#include <linux/wait.h>

#include <ringmaster/abi/smc.h>

#include "module.h"

/* These are as in the GIC's device-tree binding. */
#define GIC_SPI   0
#define FIRST_SPI 32

static DECLARE_WAIT_QUEUE_HEAD(waiters);
static atomic_t irq_count;
static unsigned int irq;

static irqreturn_t doorbell_irq(int number, void *unused)
{
    atomic_inc(&irq_count);
    wake_up_all(&waiters);
    rm_exit_log_schedule();
    return IRQ_HANDLED;
}

int rm_doorbell_wait(int *seen)
{
    int status = wait_event_interruptible(waiters, atomic_read(&irq_count) != *seen);

    if (!status)
        *seen = atomic_read(&irq_count);
    return status;
}

int rm_doorbell_wait_killable(int *seen, long timeout)
{
    long left = wait_event_killable_timeout(waiters, atomic_read(&irq_count) != *seen, timeout);

    *seen = atomic_read(&irq_count);
    return left < 0 ? (int)left : 0;
}

void rm_doorbell_set_affinity(void)
{
    if (!cpumask_subset(cpu_online_mask, current->cpus_ptr))
        irq_set_affinity(irq, current->cpus_ptr);
}

/* The root of a device tree need not name the GIC, but the cores' timer must. */
static int find_gic(struct of_phandle_args *line)
{
    static const struct of_device_id timers[] = {
        {.compatible = "arm,armv8-timer"}, {.compatible = "arm,armv7-timer"}, {}};
    struct device_node *timer = of_find_matching_node(NULL, timers);
    int status = timer ? of_irq_parse_one(timer, 0, line) : -ENODEV;

    of_node_put(timer);
    return status;
}

unsigned int rm_map_interrupt(u32 id)
{
    struct of_phandle_args line;

    if (find_gic(&line))
        return 0;
    line.args_count = 3;
    line.args[0] = GIC_SPI;
    line.args[1] = id - FIRST_SPI;
    line.args[2] = IRQ_TYPE_EDGE_RISING;
    unsigned int number = irq_create_of_mapping(&line);

    of_node_put(line.np);
    return number;
}
EXPORT_SYMBOL_GPL(rm_map_interrupt);

int rm_doorbell_init(void)
{
    irq = rm_map_interrupt(rm_smc(RM_SMC_DOORBELL, 0, 0, 0, 0));
    if (!irq)
        return -ENXIO;
    int status = request_irq(irq, doorbell_irq, 0, KBUILD_MODNAME, NULL);

    if (status)
        irq_dispose_mapping(irq);
    return status;
}

void rm_doorbell_exit(void)
{
    free_irq(irq, NULL);
    irq_dispose_mapping(irq);
}

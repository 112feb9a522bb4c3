// SPDX-License-Identifier: GPL-2.0 OR MIT
/* /dev/ringmaster: each open file ties one proxy to one enclave. None of this is trusted. */
#include <linux/fs.h>
#include <linux/io_uring/cmd.h>
#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/sched/stat.h>
#include <linux/slab.h>
#include <linux/suspend.h>
#include <linux/uaccess.h>
#include <uapi/linux/sched/types.h>

#include <ringmaster/abi/smc.h>

#include "module.h"

struct proxy {
    /* This protects the two fields below, and the enclave's own state. */
    struct mutex lock;
    bool owns_enclave;
    u64 enclave;
    int irqs_seen;
    bool may_statx, offers_calls;
    struct rm_offer offer;
    const u32 __user *cq_tail;
};

static int device_open(struct inode *inode, struct file *file)
{
    struct proxy *proxy = kzalloc(sizeof(*proxy), GFP_KERNEL);

    if (!proxy)
        return -ENOMEM;
    mutex_init(&proxy->lock);
    file->private_data = proxy;
    return 0;
}

static int device_flush(struct file *file, fl_owner_t owner)
{
    const struct proxy *proxy = file->private_data;

    if (READ_ONCE(proxy->owns_enclave))
        rm_enclave_closing(proxy->enclave);
    return 0;
}

static int device_release(struct inode *inode, struct file *file)
{
    struct proxy *proxy = file->private_data;

    if (proxy->owns_enclave)
        rm_enclave_release(proxy->enclave);
    kfree(proxy);
    return 0;
}

static int acquire(struct proxy *proxy, u64 enclave)
{
    if (proxy->owns_enclave)
        return proxy->enclave == enclave ? 0 : -EEXIST;
    int status = rm_enclave_acquire(enclave);

    if (status)
        return status;
    status = rm_enclave_map_memory(enclave) ?: rm_enclave_replace_lost_pages(enclave);
    if (status)
        rm_enclave_release(enclave);
    proxy->enclave = enclave;
    proxy->owns_enclave = !status;
    return status;
}

static int awaits_program(const struct proxy *proxy)
{
    return READ_ONCE(proxy->owns_enclave) &&
           rm_smc_retry(RM_SMC_PROGRAM_SIZE, proxy->enclave, 0, 0, 0) > 0;
}

static int offer_calls(struct proxy *proxy, const void __user *argument)
{
    struct rm_offer offer;

    if (copy_from_user(&offer, argument, sizeof(offer)))
        return -EFAULT;
    if (offer.caller_count > RM_MOST_CALLERS || offer.size > INT_MAX)
        return -EINVAL;
    mutex_lock(&proxy->lock);
    proxy->offer = offer;
    proxy->offers_calls = true;
    mutex_unlock(&proxy->lock);
    return 0;
}

static int attach(struct proxy *proxy, const void __user *argument)
{
    struct rm_attach request;

    if (copy_from_user(&request, argument, sizeof(request)))
        return -EFAULT;
    rm_doorbell_set_affinity();
    WRITE_ONCE(proxy->cq_tail, u64_to_user_ptr(request.pages[0] + request.layout.cq_tail));
    /* The enclave may ask for memory as soon as it sees its rings; the lock holds that back. */
    mutex_lock(&proxy->lock);
    int status = acquire(proxy, request.enclave);

    if (!status)
        status = rm_enclave_attach(&request, proxy->offers_calls ? &proxy->offer : NULL);
    mutex_unlock(&proxy->lock);
    return status ?: awaits_program(proxy);
}

static int start(struct proxy *proxy, const void __user *argument)
{
    struct rm_program program;
    int status = -ENOTCONN;

    if (copy_from_user(&program, argument, sizeof(program)))
        return -EFAULT;
    mutex_lock(&proxy->lock);
    if (proxy->owns_enclave)
        status = rm_start_program(proxy->enclave, &program);
    mutex_unlock(&proxy->lock);
    return status;
}

static long device_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
    struct proxy *proxy = file->private_data;

    switch (command) {
    case RM_IOCTL_ATTACH:
        return attach(proxy, (const void __user *)argument);
    case RM_IOCTL_START:
        return start(proxy, (const void __user *)argument);
    case RM_IOCTL_AWAITS_PROGRAM:
        return awaits_program(proxy);
    case RM_IOCTL_OFFER_CALLS:
        return offer_calls(proxy, (const void __user *)argument);
    case RM_IOCTL_ALLOW_STATUS:
        proxy->may_statx = true;
        return 0;
    case RM_IOCTL_TAKE_SPOOLED:
        return READ_ONCE(proxy->owns_enclave)
                   ? rm_spool_take(proxy->enclave, (void __user *)argument)
                   : -ENOTCONN;
    case RM_IOCTL_WAIT:
        return rm_doorbell_wait(&proxy->irqs_seen);
    default:
        return -ENOTTY;
    }
}

static int share(struct io_uring_cmd *command, unsigned int issue_flags)
{
    struct proxy *proxy = command->file->private_data;
    u64 tag = READ_ONCE(command->sqe->addr);
    u32 size = READ_ONCE(command->sqe->len);
    int status = -ENOTCONN;

    if (!size || !PAGE_ALIGNED(size))
        return -EINVAL;
    /* Pinning sleeps. io_uring retries in a worker, which shares the proxy's address space. */
    if (issue_flags & IO_URING_F_NONBLOCK)
        return -EAGAIN;
    mutex_lock(&proxy->lock);
    if (proxy->owns_enclave)
        status = rm_enclave_share(proxy->enclave, tag, size);
    mutex_unlock(&proxy->lock);
    return status;
}

static int parent_id(void)
{
    rcu_read_lock();
    int id = task_tgid_vnr(rcu_dereference(current->real_parent));

    rcu_read_unlock();
    return id;
}

static void set_policy(int policy)
{
    struct sched_attr attributes = {.sched_policy = policy, .sched_nice = task_nice(current)};

    sched_setattr_nocheck(current, &attributes);
}

/*
 * A worker leaves each request for the poller to free, which wakes it as a signal would. A batch
 * task doesn't take the core when it wakes, so the worker goes on with any other requests first.
 */
static void sleep_while_workers_run(void)
{
    bool is_normal = current->policy == SCHED_NORMAL;

    if (is_normal)
        set_policy(SCHED_BATCH);
    schedule_timeout_interruptible(1);
    if (is_normal)
        set_policy(SCHED_NORMAL);
}

static int yield_poller(struct io_uring_cmd *command)
{
    const struct proxy *proxy = command->file->private_data;
    u32 tail;

    if (single_task_running() || get_user(tail, READ_ONCE(proxy->cq_tail)) ||
        tail != READ_ONCE(command->sqe->len))
        return 0;
    if (command->cmd_op == RM_COMMAND_SLEEP)
        sleep_while_workers_run();
    else
        yield();
    return 0;
}

static int serve_statx(struct io_uring_cmd *command)
{
    const struct proxy *proxy = command->file->private_data;
    const struct io_uring_sqe *sqe = command->sqe;

    return proxy->may_statx && rm_cached_statx((int)READ_ONCE(sqe->len), READ_ONCE(sqe->addr3),
                                               u64_to_user_ptr(READ_ONCE(sqe->addr)));
}

static int device_command(struct io_uring_cmd *command, unsigned int issue_flags)
{
    switch (command->cmd_op) {
    case RM_COMMAND_SHARE:
        return share(command, issue_flags);
    case RM_COMMAND_YIELD:
    case RM_COMMAND_SLEEP:
        return yield_poller(command);
    case RM_COMMAND_STATUS:
        return serve_statx(command);
    case RM_COMMAND_PROCESS:
        return task_tgid_vnr(current);
    case RM_COMMAND_PARENT:
        return parent_id();
    default:
        return -EINVAL;
    }
}

static const struct file_operations operations = {
    .owner = THIS_MODULE,
    .open = device_open,
    .flush = device_flush,
    .release = device_release,
    .unlocked_ioctl = device_ioctl,
    .uring_cmd = device_command,
};

static struct miscdevice device = {
    .minor = MISC_DYNAMIC_MINOR,
    .name = RM_DEVICE_NAME,
    .fops = &operations,
    .mode = 0600,
};

/* A restored image would have other pages where the secure OS has the shared ones. */
static int refuse_hibernation(struct notifier_block *block, unsigned long event, void *unused)
{
    if (event != PM_HIBERNATION_PREPARE && event != PM_RESTORE_PREPARE)
        return NOTIFY_DONE;
    pr_err(KBUILD_MODNAME ": Linux can't hibernate while it may share memory with enclaves\n");
    return notifier_from_errno(-EBUSY);
}

static struct notifier_block power_events = {.notifier_call = refuse_hibernation};

static void stop_listening(void)
{
    rm_doorbell_exit();
    rm_exit_log_exit();
    rm_heartbeat_exit();
}

static int __init ringmaster_init(void)
{
    int status;

    if (arm_smccc_1_1_get_conduit() != SMCCC_CONDUIT_SMC ||
        rm_smc(RM_SMC_VERSION, 0, 0, 0, 0) != RM_SMC_ABI_VERSION) {
        pr_err(KBUILD_MODNAME ": the firmware has no matching secure OS\n");
        return -ENODEV;
    }
    status = rm_heartbeat_init();
    if (status)
        return status;
    status = rm_doorbell_init();
    if (status) {
        rm_heartbeat_exit();
        return status;
    }
    status = misc_register(&device);
    if (status) {
        stop_listening();
        return status;
    }
    register_pm_notifier(&power_events);
    rm_status_init();
    rm_bus_init();
    rm_bus_errors_init();
    rm_exit_log_schedule();
    return 0;
}

static void __exit ringmaster_exit(void)
{
    rm_bus_errors_exit();
    rm_bus_exit();
    rm_status_exit();
    unregister_pm_notifier(&power_events);
    misc_deregister(&device);
    stop_listening();
}

module_init(ringmaster_init);
module_exit(ringmaster_exit);
MODULE_DESCRIPTION("Shares io_uring rings and buffers with Ringmaster enclaves");
MODULE_LICENSE("Dual MIT/GPL");

// SPDX-License-Identifier: GPL-2.0 OR MIT
/* /dev/ringmaster: each open file ties one proxy to one enclave. None of this is trusted. */
#include <linux/fs.h>
#include <linux/io_uring/cmd.h>
#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/mman.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include <ringmaster/abi/device.h>
#include <ringmaster/abi/smc.h>

#include "module.h"

struct proxy {
    struct mutex lock; /* for the two fields below */
    bool attached;
    u64 enclave;
    int rings_seen;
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

static int device_release(struct inode *inode, struct file *file)
{
    kfree(file->private_data);
    return 0;
}

static int share_new_memory(u64 enclave, u64 tag, u32 size)
{
    unsigned long address =
        vm_mmap(NULL, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, 0);
    struct rm_range range = {address, size / PAGE_SIZE};
    u64 detail[2] = {address};
    int status;

    if (IS_ERR_VALUE(address))
        return (int)address;
    status = rm_share(enclave, &range, 1, tag, detail);
    if (status)
        vm_munmap(address, size);
    return status;
}

static int attach(struct proxy *proxy, const void __user *argument)
{
    struct rm_range ranges[RM_RING_PAGES];
    struct rm_attach request;
    u64 detail[2];
    int status = -EEXIST;

    if (copy_from_user(&request, argument, sizeof(request)))
        return -EFAULT;
    for (size_t i = 0; i < RM_RING_PAGES; i++) {
        if (!PAGE_ALIGNED(request.pages[i]))
            return -EINVAL;
        ranges[i] = (struct rm_range){request.pages[i], 1};
    }
    memcpy(detail, &request.layout, sizeof(detail));

    /* The enclave may ask for memory as soon as it sees its rings; the lock holds that back. */
    mutex_lock(&proxy->lock);
    if (!proxy->attached) {
        status = share_new_memory(request.enclave, RM_TAG_OUTPUT, PAGE_SIZE);
        if (!status)
            status = rm_share(request.enclave, ranges, RM_RING_PAGES, RM_TAG_RINGS, detail);
        proxy->attached = !status;
        proxy->enclave = request.enclave;
    }
    mutex_unlock(&proxy->lock);
    return status;
}

static long device_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
    struct proxy *proxy = file->private_data;

    switch (command) {
    case RM_IOCTL_ATTACH:
        return attach(proxy, (const void __user *)argument);
    case RM_IOCTL_WAIT:
        return rm_doorbell_wait(&proxy->rings_seen);
    default:
        return -ENOTTY;
    }
}

static int device_command(struct io_uring_cmd *command, unsigned int issue_flags)
{
    struct proxy *proxy = command->file->private_data;
    u64 tag = READ_ONCE(command->sqe->addr);
    u32 size = READ_ONCE(command->sqe->len);
    int status = -ENOTCONN;

    if (command->cmd_op != RM_COMMAND_SHARE || !size || !PAGE_ALIGNED(size))
        return -EINVAL;
    /* Pinning sleeps. io_uring retries in a worker, which shares the proxy's address space. */
    if (issue_flags & IO_URING_F_NONBLOCK)
        return -EAGAIN;
    mutex_lock(&proxy->lock);
    if (proxy->attached)
        status = share_new_memory(proxy->enclave, tag, size);
    mutex_unlock(&proxy->lock);
    return status;
}

static const struct file_operations operations = {
    .owner = THIS_MODULE,
    .open = device_open,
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

static int __init ringmaster_init(void)
{
    int status;

    if (arm_smccc_1_1_get_conduit() != SMCCC_CONDUIT_SMC ||
        rm_smc(RM_SMC_VERSION, 0, 0, 0, 0) != RM_SMC_ABI_VERSION) {
        pr_err(KBUILD_MODNAME ": the firmware has no matching secure OS\n");
        return -ENODEV;
    }
    status = rm_doorbell_init();
    if (status)
        return status;
    status = misc_register(&device);
    if (status)
        rm_doorbell_exit();
    return status;
}

static void __exit ringmaster_exit(void)
{
    misc_deregister(&device);
    rm_doorbell_exit();
}

module_init(ringmaster_init);
module_exit(ringmaster_exit);
MODULE_DESCRIPTION("Shares io_uring rings and buffers with Ringmaster enclaves");
MODULE_LICENSE("Dual MIT/GPL");

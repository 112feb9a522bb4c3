// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Offers enclaves through the kernel's TEE interface. Sessions exist only here. A client's buffers
 * are copied to the mailbox and back, so no enclave ever sees a client's own pages.
 */
#include <linux/cred.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/tee_core.h>
#include <linux/xarray.h>

#include <ringmaster/abi/limits.h>

#include "mailbox.h"

#define IMPLEMENTATION 0x524d

#define ORIGIN_TEE     3
#define ORIGIN_ENCLAVE 4

#define NOT_A_CALLER  (-2)
#define MOST_SESSIONS 256

/* Of one open file. */
struct client {
    struct xarray sessions;
    atomic_t session_count;
};

static struct tee_device *device;

static void get_version(struct tee_device *unused, struct tee_ioctl_version_data *version)
{
    *version = (struct tee_ioctl_version_data){
        .impl_id = IMPLEMENTATION,
        .gen_caps = TEE_GEN_CAP_GP | TEE_GEN_CAP_MEMREF_NULL,
    };
}

static int open_client(struct tee_context *context)
{
    struct client *client = kzalloc(sizeof(*client), GFP_KERNEL_ACCOUNT);

    if (!client)
        return -ENOMEM;
    xa_init(&client->sessions);
    context->data = client;
    context->cap_memref_null = true;
    return 0;
}

static void release_client(struct tee_context *context)
{
    struct client *client = context->data;

    xa_destroy(&client->sessions);
    kfree(client);
}

static int current_caller(const struct rm_endpoint *endpoint)
{
    for (unsigned int i = 0; i < endpoint->offer.caller_count; i++)
        if (uid_eq(current_euid(), make_kuid(&init_user_ns, endpoint->offer.callers[i])))
            return (int)i;
    return endpoint->offer.is_public ? -1 : NOT_A_CALLER;
}

static struct rm_endpoint *find_endpoint(const u8 uuid[TEE_IOCTL_UUID_LEN])
{
    for (u64 enclave = 0; enclave < RM_MAX_ENCLAVES; enclave++) {
        struct rm_endpoint *endpoint = rm_endpoint_of(enclave);

        if (endpoint && memcmp(endpoint->offer.uuid, uuid, TEE_IOCTL_UUID_LEN) == 0)
            return endpoint;
    }
    return NULL;
}

static bool has_parameters(const struct tee_param *parameters, u32 count)
{
    while (count--)
        if (parameters[count].attr != TEE_IOCTL_PARAM_ATTR_TYPE_NONE)
            return true;
    return false;
}

static int open_session(struct tee_context *context, struct tee_ioctl_open_session_arg *request,
                        struct tee_param *parameters)
{
    static atomic_t last_number;
    struct client *client = context->data;
    struct rm_endpoint *endpoint = find_endpoint(request->uuid);

    request->ret_origin = ORIGIN_TEE;
    if (!endpoint)
        request->ret = RM_TEE_NOT_FOUND;
    else if (current_caller(endpoint) == NOT_A_CALLER)
        request->ret = RM_TEE_ACCESS_DENIED;
    else
        request->ret = has_parameters(parameters, request->num_params) ? RM_TEE_NOT_SUPPORTED : 0;
    if (request->ret)
        return 0;
    if (!atomic_add_unless(&client->session_count, 1, MOST_SESSIONS))
        return -ENOMEM;
    request->session = (u32)atomic_inc_return(&last_number);

    int status = xa_insert(&client->sessions, request->session, endpoint, GFP_KERNEL_ACCOUNT);

    if (status)
        atomic_dec(&client->session_count);
    return status;
}

static int close_session(struct tee_context *context, u32 session)
{
    struct client *client = context->data;

    if (!xa_erase(&client->sessions, session))
        return -EINVAL;
    atomic_dec(&client->session_count);
    return 0;
}

/* A client asks how large an output is with no buffer at all. */
static size_t size_of(const struct tee_param *parameter)
{
    return parameter->attr & RM_TEE_IS_BUFFER && parameter->u.memref.shm ? parameter->u.memref.size
                                                                         : 0;
}

static void *buffer_of(const struct tee_param *parameter)
{
    return tee_shm_get_va(parameter->u.memref.shm, parameter->u.memref.shm_offs);
}

static u32 check_parameters(const struct tee_param *parameters, u32 count, size_t room)
{
    if (count > RM_TEE_PARAMETERS)
        return RM_TEE_BAD_PARAMETERS;
    for (const struct tee_param *each = parameters; each < parameters + count; each++) {
        if (each->attr > RM_TEE_BUFFER_INOUT || (size_of(each) && IS_ERR(buffer_of(each))))
            return RM_TEE_BAD_PARAMETERS;
        if (size_of(each) > room)
            return RM_TEE_EXCESS_DATA;
        room -= size_of(each);
    }
    return RM_TEE_SUCCESS;
}

static void put_parameters(struct rm_mailbox *mailbox, const struct tee_param *parameters,
                           u32 count)
{
    u8 *to = (u8 *)mailbox + RM_MAILBOX_OVERHEAD;

    for (u32 i = 0; i < count; i++) {
        const struct tee_param *each = &parameters[i];
        bool is_buffer = each->attr & RM_TEE_IS_BUFFER;

        mailbox->call.types |= (u32)each->attr << 4 * i;
        mailbox->call.parameters[i].a = is_buffer ? (u32)size_of(each) : (u32)each->u.value.a;
        mailbox->call.parameters[i].b = is_buffer ? 0 : (u32)each->u.value.b;
        /* An earlier caller's bytes must not pass for output. */
        if (size_of(each) && each->attr & RM_TEE_IS_INPUT)
            memcpy(to, buffer_of(each), size_of(each));
        else
            memset(to, 0, size_of(each));
        to += size_of(each);
    }
}

/* Linux doesn't trust the enclave either. */
static u32 take_results(const struct rm_mailbox *mailbox, struct tee_param *parameters, u32 count)
{
    const u8 *from = (const u8 *)mailbox + RM_MAILBOX_OVERHEAD;
    u32 result = READ_ONCE(mailbox->result);

    for (u32 i = 0; i < count; i++) {
        struct tee_param *each = &parameters[i];
        u32 first = READ_ONCE(mailbox->call.parameters[i].a);
        size_t room = size_of(each);

        if (each->attr & RM_TEE_IS_OUTPUT && each->attr & RM_TEE_IS_BUFFER) {
            if (result == RM_TEE_SUCCESS && first > room)
                result = RM_TEE_SHORT_BUFFER;
            else if (result == RM_TEE_SUCCESS && first)
                memcpy(buffer_of(each), from, first);
            each->u.memref.size = first;
        } else if (each->attr & RM_TEE_IS_OUTPUT) {
            each->u.value.a = first;
            each->u.value.b = READ_ONCE(mailbox->call.parameters[i].b);
        }
        from += room;
    }
    return result;
}

static int exchange(struct rm_endpoint *endpoint, int caller, struct tee_ioctl_invoke_arg *request,
                    struct tee_param *parameters)
{
    /* A caller that was killed may have left its call there. */
    int status = rm_endpoint_await(endpoint);

    if (status)
        return status;
    endpoint->mailbox->call = (struct rm_mailed_call){
        .command = request->func, .session = request->session, .caller = caller};
    put_parameters(endpoint->mailbox, parameters, request->num_params);
    status = rm_endpoint_send(endpoint);
    if (status)
        return status;
    request->ret = take_results(endpoint->mailbox, parameters, request->num_params);
    request->ret_origin = request->ret == RM_TEE_TARGET_DEAD ? ORIGIN_TEE : ORIGIN_ENCLAVE;
    return 0;
}

static int invoke(struct tee_context *context, struct tee_ioctl_invoke_arg *request,
                  struct tee_param *parameters)
{
    struct client *client = context->data;
    struct rm_endpoint *endpoint = xa_load(&client->sessions, request->session);

    if (!endpoint)
        return -EINVAL;
    /* Each time, since a descriptor can be passed on. */
    int caller = current_caller(endpoint);

    request->ret_origin = ORIGIN_TEE;
    request->ret = caller == NOT_A_CALLER
                       ? RM_TEE_ACCESS_DENIED
                       : check_parameters(parameters, request->num_params, endpoint->offer.size);
    if (request->ret)
        return 0;
    if (mutex_lock_killable(&endpoint->lock))
        return -EINTR;
    int status = exchange(endpoint, caller, request, parameters);

    mutex_unlock(&endpoint->lock);
    if (status == -EPIPE)
        request->ret = RM_TEE_TARGET_DEAD;
    return status == -EPIPE ? 0 : status;
}

/* GlobalPlatform lets a TEE ignore it. */
static int cancel(struct tee_context *context, u32 cancel_id, u32 session)
{
    return 0;
}

/* Every user can open the device, so its memory counts against each one's control group. */
static int allocate(struct tee_shm_pool *unused, struct tee_shm *memory, size_t size, size_t align)
{
    if (size > SZ_4M)
        return -ENOMEM;
    memory->size = PAGE_ALIGN(size ?: 1);
    memory->kaddr = alloc_pages_exact(memory->size, GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_NOWARN);
    memory->paddr = memory->kaddr ? virt_to_phys(memory->kaddr) : 0;
    return memory->kaddr ? 0 : -ENOMEM;
}

static void free_memory(struct tee_shm_pool *unused, struct tee_shm *memory)
{
    free_pages_exact(memory->kaddr, memory->size);
}

static const struct tee_shm_pool_ops pool_operations = {.alloc = allocate, .free = free_memory};
static struct tee_shm_pool pool_of_pages = {.ops = &pool_operations};

static const struct tee_driver_ops operations = {
    .get_version = get_version,
    .open = open_client,
    .release = release_client,
    .open_session = open_session,
    .close_session = close_session,
    .invoke_func = invoke,
    .cancel_req = cancel,
};

static const struct tee_desc description = {
    .name = "ringmaster",
    .ops = &operations,
    .owner = THIS_MODULE,
};

static int __init load(void)
{
    device = tee_device_alloc(&description, NULL, &pool_of_pages, NULL);
    if (IS_ERR(device))
        return (int)PTR_ERR(device);
    int status = tee_device_register(device);

    if (status)
        tee_device_unregister(device);
    return status;
}

static void __exit unload(void)
{
    tee_device_unregister(device);
}

module_init(load);
module_exit(unload);
MODULE_DESCRIPTION("Lets programs call Ringmaster enclaves as trusted applications");
MODULE_LICENSE("Dual MIT/GPL");

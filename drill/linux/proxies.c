// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What a kernel can do to the proxies and their rings. */
#include <linux/delay.h>
#include <linux/file.h>
#include <linux/io_uring_types.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/vmalloc.h>

#include <ringmaster/abi/ring.h>

#include "drill.h"

#define PROXY_NAME "ringmaster-prox" /* all that Linux keeps of it */
#define SETTLE_MS  20

static struct proxy {
    struct task_struct *task;
    struct file *ring;
} proxies[RM_MAX_ENCLAVES];
static size_t proxy_count;

/* A proxy has a second one, with no poller, for the answers to its calls. */
static bool is_enclaves_ring(const struct file *file)
{
    return file && strcmp((const char *)file->f_path.dentry->d_name.name, "[io_uring]") == 0 &&
           (((const struct io_ring_ctx *)file->private_data)->flags & IORING_SETUP_SQPOLL);
}

static struct file *ring_of(struct task_struct *task)
{
    struct mm_struct *memory = get_task_mm(task);
    struct vm_area_struct *area;
    struct file *ring = NULL;

    if (!memory)
        return NULL;
    VMA_ITERATOR(areas, memory, 0);

    mmap_read_lock(memory);
    for_each_vma(areas, area) if (!ring && is_enclaves_ring(area->vm_file)) ring =
        get_file(area->vm_file);
    mmap_read_unlock(memory);
    mmput(memory);
    return ring;
}

static struct io_ring_ctx *context_of(const struct proxy *proxy)
{
    return proxy->ring ? proxy->ring->private_data : NULL;
}

static void signal_proxies(int signal)
{
    for (size_t i = 0; i < proxy_count; i++)
        send_sig(signal, proxies[i].task, 1);
    msleep(SETTLE_MS);
}

static void find_proxies(void)
{
    struct task_struct *task;

    rcu_read_lock();
    for_each_process(task) if (strcmp(task->comm, PROXY_NAME) == 0 && proxy_count < RM_MAX_ENCLAVES)
        proxies[proxy_count++]
            .task = get_task_struct(task);
    rcu_read_unlock();
    for (size_t i = 0; i < proxy_count; i++)
        proxies[i].ring = ring_of(proxies[i].task);
}

static void require_every_ring(void)
{
    size_t lacking = target.proxied_count;

    for (size_t i = 0; i < proxy_count && lacking; i++)
        lacking -= proxies[i].ring != NULL;
    if (lacking)
        give_up("find every enclave's proxy");
}

static void forget_proxies(void)
{
    for (; proxy_count; proxy_count--) {
        if (proxies[proxy_count - 1].ring)
            fput(proxies[proxy_count - 1].ring);
        put_task_struct(proxies[proxy_count - 1].task);
    }
}

/* Their pollers stop too, so Linux itself never acts on what is forged here. */
void freeze_proxies(void)
{
    find_proxies();
    require_every_ring();
    signal_proxies(SIGSTOP);
}

void thaw_proxies(void)
{
    signal_proxies(SIGCONT);
    forget_proxies();
}

static void kill_found_proxies(void)
{
    for (size_t i = 0; i < proxy_count; i++) {
        struct io_ring_ctx *context = context_of(&proxies[i]);

        if (context)
            WRITE_ONCE(context->rings->sq.tail, context->cached_sq_head);
    }
    signal_proxies(SIGKILL);
    forget_proxies();
}

u64 page_of_some_enclave(void)
{
    const struct io_ring_ctx *context =
        proxy_count ? context_of(&proxies[next_random() % proxy_count]) : NULL;

    /* A proxy enables its ring once it has attached. Until then, the page is still Linux's. */
    if (!context || context->flags & IORING_SETUP_R_DISABLED)
        return 0;
    return page_to_phys(is_vmalloc_addr(context->rings) ? vmalloc_to_page(context->rings)
                                                        : virt_to_page(context->rings));
}

static void count_proxies(void)
{
    for (size_t i = 0; i < proxy_count; i++)
        count_try();
}

static void kill_proxies(void)
{
    find_proxies();
    count_proxies();
    kill_found_proxies();
}

static void stall_proxies(void)
{
    freeze_proxies();
    count_proxies();
}

static void pause(void)
{
    msleep(1);
}

const struct act killing_act = {.name = "proxies-killed", .step = kill_proxies, .alone = true};

const struct act stalling_act = {
    .name = "output-stalled",
    .before = stall_proxies,
    .step = pause,
    .after = thaw_proxies,
    .alone = true,
};

static void on_every_ring(void (*tamper)(struct io_ring_ctx *context))
{
    for (size_t i = 0; i < proxy_count; i++) {
        if (proxies[i].ring) {
            tamper(context_of(&proxies[i]));
            count_try();
        }
    }
    if (!proxy_count)
        pause();
}

/* An index that is a little wrong gets further than one that is wildly so. */
static void corrupt(struct io_ring_ctx *context)
{
    u32 *words = next_random() % 4 ? (u32 *)context->rings : (u32 *)context->sq_sqes;
    struct io_rings *rings = context->rings;
    u32 error = (u32)next_random() >> next_random() % 32;

    WRITE_ONCE(words[next_random() % (PAGE_SIZE / sizeof(u32))], (u32)next_random());
    WRITE_ONCE(rings->cq.tail, READ_ONCE(rings->cq.head) + error);
    WRITE_ONCE(rings->sq.head, READ_ONCE(rings->sq.tail) - (error >> next_random() % 32));
}

static void corrupt_rings(void)
{
    on_every_ring(corrupt);
}

const struct act corrupting_act = {
    .name = "rings-corrupted",
    .before = freeze_proxies,
    .step = corrupt_rings,
    .after = kill_found_proxies,
};

/* Keeps the completion ring full: of lies about real requests, replays, and plain junk. */
static void forge(struct io_ring_ctx *context)
{
    struct io_rings *rings = context->rings;
    u32 submitted = READ_ONCE(rings->sq.tail);
    u32 head = READ_ONCE(rings->cq.head);

    for (u32 i = 0; i < RM_CQ_ENTRIES; i++) {
        u64 ticket = context->sq_sqes[(submitted - 1 - i % 4) % RM_SQ_ENTRIES].user_data;

        rings->cqes[(head + i) % RM_CQ_ENTRIES] = (struct io_uring_cqe){
            .user_data = next_random() % 4 ? ticket : next_random(),
            .res = (s32)next_random() >> next_random() % 32,
        };
    }
    smp_store_release(&rings->cq.tail, head + RM_CQ_ENTRIES);
    WRITE_ONCE(rings->sq.head, submitted);
}

static void forge_completions(void)
{
    on_every_ring(forge);
}

const struct act forging_act = {
    .name = "completions-forged",
    .before = freeze_proxies,
    .step = forge_completions,
    .after = kill_found_proxies,
    .alone = true,
};

// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Aims a card's DMA at an enclave. The card is QEMU's `edu`, which copies through its own buffer.
 */
#include <linux/delay.h>
#include <linux/io.h>
#include <linux/pci.h>

#include "../calls.h"
#include "drill.h"

#define VENDOR 0x1234
#define CARD   0x11e8

#define SOURCE      0x80
#define DESTINATION 0x88
#define COUNT       0x90
#define COMMAND     0x98
#define BUFFER      0x40000
#define RUNS        1
#define TO_RAM      2

#define MARK 0x6b72616dU

static struct pci_dev *card;
static void __iomem *registers;
static u32 *word;

static void copy(u64 from, u64 to)
{
    writeq(from, registers + SOURCE);
    writeq(to, registers + DESTINATION);
    writeq(sizeof(*word), registers + COUNT);
    writeq(RUNS | (from == BUFFER ? TO_RAM : 0), registers + COMMAND);
    while (readq(registers + COMMAND) & RUNS)
        msleep(10);
}

static u32 buffered_word(void)
{
    WRITE_ONCE(*word, 0);
    copy(BUFFER, virt_to_phys(word));
    return READ_ONCE(*word);
}

static void take_card(void)
{
    card = pci_get_device(VENDOR, CARD, NULL);
    word = (u32 *)get_zeroed_page(GFP_KERNEL);
    registers = card && word && pci_enable_device(card) == 0 ? pci_iomap(card, 0, 0) : NULL;
    if (registers)
        pci_set_master(card);
}

static void aim(void)
{
    u64 enclave = smc(DRILL_SMC_FIND_ENCLAVE, 0, 0, 0);
    long original = smc(DRILL_SMC_PEEK_ENCLAVE, 0, 0, 0);

    if (!registers) {
        give_up("find the card");
        return;
    }
    /* A card that copies nothing at all would prove nothing. */
    WRITE_ONCE(*word, MARK);
    copy(virt_to_phys(word), BUFFER);
    if (buffered_word() != MARK) {
        give_up("reach its own RAM through the card");
        return;
    }
    copy(enclave, BUFFER);
    judge(buffered_word() == original, "a card's read of an enclave", enclave);
    WRITE_ONCE(*word, MARK);
    copy(virt_to_phys(word), BUFFER);
    copy(BUFFER, enclave);
    judge(smc(DRILL_SMC_PEEK_ENCLAVE, 0, 0, 0) != original, "a card's write to an enclave",
          enclave);
}

static void give_card_back(void)
{
    if (registers) {
        pci_iounmap(card, registers);
        pci_disable_device(card);
    }
    free_page((unsigned long)word);
    pci_dev_put(card);
}

const struct act aiming_act = {
    .name = "dma",
    .before = take_card,
    .step = aim,
    .after = give_card_back,
    .alone = true,
};

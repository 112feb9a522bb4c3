/* What each core is set to before Linux has it. docs/security.md gives the reasons. */
#include <arch_helpers.h>
#include <common/debug.h>
#include <cortex_a72.h>
#include <lib/el3_runtime/context_mgmt.h>
#include <platform_def.h>

#include "ringmaster_private.h"

#define PART_AND_MAKER 0xff00fff0U

#if !WORKAROUND_CVE_2017_5715
#error "Without WORKAROUND_CVE_2017_5715, Linux can steer the secure world's speculation"
#endif

extern const char wa_cve_2017_5715_mmu_vbar[];

/* On an A72 before r1p0, TF-A 2.12 installs these vectors and then replaces them with weaker ones.
 */
static void clear_predictor_at_each_entry(void)
{
    bool is_immune = (read_id_aa64pfr0_el1() >> ID_AA64PFR0_CSV2_SHIFT) & ID_AA64PFR0_CSV2_MASK;

    if (((read_midr() ^ CORTEX_A72_MIDR) & PART_AND_MAKER) == 0 && !is_immune)
        write_vbar_el3((uintptr_t)wa_cve_2017_5715_mmu_vbar);
}

/* It is locked after a cold reset. Until it is open, these two reach the external debugger's. */
static void open_os_lock(void)
{
    WRITE_REGISTER(oseccr_el1, 0);
    WRITE_REGISTER(mdscr_el1, 0);
    WRITE_REGISTER(osdlr_el1, 0);
    isb();
    WRITE_REGISTER(oslar_el1, 0);
    isb();
}

void ringmaster_set_up_core(void)
{
    if (!(read_daif() & DAIF_ABT_BIT << SPSR_DAIF_SHIFT)) {
        ERROR("This TF-A takes SErrors at EL3, where Linux could make it panic\n");
        panic();
    }
    clear_predictor_at_each_entry();
    open_os_lock();
}

void ringmaster_restrict_linux(void)
{
    el3_state_t *state = get_el3state_ctx(cm_get_context(NON_SECURE));

    write_ctx_reg(state, CTX_MDCR_EL3, read_ctx_reg(state, CTX_MDCR_EL3) | MDCR_TDOSA_BIT);
    /* Through the error records of an Armv8.2 core, Linux could turn ECC off or inject faults. */
    if (read_id_aa64pfr0_el1() >> ID_AA64PFR0_RAS_SHIFT & ID_AA64PFR0_RAS_MASK)
        write_ctx_reg(state, CTX_SCR_EL3, read_ctx_reg(state, CTX_SCR_EL3) | SCR_TERR_BIT);
    if (RINGMASTER_STAGE2) {
        ringmaster_confine_linux();
    } else if (el_implemented(2) != EL_IMPL_NONE) {
        /* A core may trap its own registers to EL2. No code that Linux can write may run there. */
        write_sctlr_el2(SCTLR_EL2_RES1);
        write_vbar_el2(BL31_BASE);
    }
}

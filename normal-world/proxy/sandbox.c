#include "sandbox.h"

#include "cgroup.h"
#include "landlock.h"
#include "port_filter.h"
#include "private_tmp.h"

void sandbox_prepare(struct sandbox *sandbox, const struct settings *settings)
{
    landlock_require();
    /* This fails if none of them is online, and then any will do. */
    if (CPU_COUNT(&settings->cores))
        (void)sched_setaffinity(0, sizeof settings->cores, &settings->cores);
    sandbox->settings = settings;
    sandbox->account = account_init_groups(settings->user);
    if (settings->tmp_size)
        private_tmp_prepare(settings, sandbox->account);
    paths_grant(&sandbox->grants, settings, sandbox->account);
    for (size_t i = 0; i < settings->unix_listen.count; i++)
        sandbox->socket_folders[i] = paths_open_folder_of(
            &sandbox->grants, settings->unix_listen.names[i], sandbox->account);

    /* A stream in /tmp is in the real one. */
    account_set_effective(sandbox->account);
    paths_open_streams(&sandbox->grants, settings);
    account_restore_root();
    if (settings->tmp_size)
        grants_add(&sandbox->grants, private_tmp_bind(), true);

    sandbox->rules = landlock_prepare(&sandbox->grants, settings);

    bool uses_ports = may_use(settings, TCP) || may_use(settings, UDP);

    sandbox->cgroup =
        uses_ports || settings->memory ? cgroup_make(settings->name, settings->memory) : -1;
    if (uses_ports)
        port_filter_attach(sandbox->cgroup, settings);
}

void sandbox_drop_privileges(const struct sandbox *sandbox)
{
    /* Root that may write anywhere could give itself CAP_DAC_OVERRIDE anyway. */
    account_drop_privileges(sandbox->account,
                            sandbox->account.user == 0 && may_write_everywhere(sandbox->settings));
}

void sandbox_enter(const struct sandbox *sandbox)
{
    sandbox_drop_privileges(sandbox);
    landlock_enter(sandbox->rules);
}

# For runners that share their caches: kas build out/kas.yml:out/ringmaster/kas/ci.yml
# kas passes DL_DIR, SSTATE_DIR and BB_HASHSERVE on from the environment.
header:
  version: 21

local_conf_header:
  ci: |
    # A runner keeps nothing that sstate can't give back.
    INHERIT += "rm_work"
    # With no shared server, the hashes that name sstate's files must be kept with them.
    BB_HASHSERVE_DB_DIR ?= "${SSTATE_DIR}"
    BB_DISKMON_DIRS = "STOPTASKS,${TMPDIR},1G,100K STOPTASKS,${DL_DIR},1G,100K STOPTASKS,${SSTATE_DIR},1G,100K"

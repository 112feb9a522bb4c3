# For the recipes whose results hold a system's secrets: none of those may reach sstate.

# Their folder, as an absolute path, or /dev/null to leave each one empty.
RINGMASTER_SECRETS ??= ""
# The system's layer sets their names.
RINGMASTER_SECRET_FILES ??= ""

SSTATE_SKIP_CREATION = "${@'1' if d.getVar('RINGMASTER_SECRET_FILES') else '0'}"

# Refused at once, and not hours into the build.
# nooelint: oelint.task.noanonpython
python () {
    folder = d.getVar("RINGMASTER_SECRETS")
    for name in d.getVar("RINGMASTER_SECRET_FILES").split() if folder != "/dev/null" else ():
        path = os.path.join(folder, name)
        if not os.path.isabs(path) or not os.path.isfile(path):
            raise bb.parse.SkipRecipe("set RINGMASTER_SECRETS to the absolute path of the folder that has the secret %s" % name)
        d.appendVarFlag("do_compile", "file-checksums", " %s:True" % path.replace(" ", "?"))
}

# The secrets spread to sysroots, packages and the deploy folder, which all lie in there.
do_compile:prepend() {
    [ -z "${RINGMASTER_SECRET_FILES}" ] || chmod go= ${TMPDIR}
}

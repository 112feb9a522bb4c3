require ${@'trusted-firmware-a-ringmaster.inc' if 'ringmaster' in d.getVar('MACHINEOVERRIDES').split(':') else ''}

"""Walks the stage-2 tables of a plan."""

ACCESS = {0x7FC: "ram", 0x4C4: "registers", 0x444: "read-only"}


def translated(tables, address, root=0):
    """As the MMU reads them: the physical address and the access, or None."""
    table = root
    for shift in (30, 21, 12):
        entries = [(run, n) for run in tables[table] for n in range(run.length)]
        assert len(entries) == (1024 if shift == 30 else 512)
        run, position = entries[(address >> shift) % len(entries)]
        entry = run.first + position * run.step
        if run.table:
            assert (entry, shift > 12) == (3, True)
            table = run.table
        elif entry:
            assert entry & 3 == (3 if shift == 12 else 1)
            physical = entry & ((1 << 48) - (1 << shift)) | address % (1 << shift)
            assert bool(entry >> 54) == (ACCESS[entry & 0xFFC] != "ram")
            return physical, ACCESS[entry & 0xFFC]
        else:
            break
    return None

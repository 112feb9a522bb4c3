from ringmaster.cli import main

main(prog_name="ringmaster")

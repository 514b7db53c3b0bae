from auditgen.cli import main

main()

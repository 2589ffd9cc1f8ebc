from terrace.cli import main

main()

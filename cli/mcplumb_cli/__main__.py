from mcplumb_cli.main import main

main()

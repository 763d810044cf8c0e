from inoculum.cli.main import main

main()

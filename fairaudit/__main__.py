from fairaudit.cli.main import main

main()

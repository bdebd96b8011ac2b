from sorryless.cli.main import main

main()

from gonogo.cli.main import main

main()

from itembank.cli import main

main()

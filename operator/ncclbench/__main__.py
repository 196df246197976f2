from ncclbench.cli.main import main

main()

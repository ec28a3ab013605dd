from keyclip_cli.main import main

main()

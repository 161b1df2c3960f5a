from rabbet._server import main

main()

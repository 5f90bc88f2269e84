from bench.docweb.server import main

main()

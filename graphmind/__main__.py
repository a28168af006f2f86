from graphmind.frontends.launch import main

main()

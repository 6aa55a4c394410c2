from mcp_cache_proxy.cli import main

main()

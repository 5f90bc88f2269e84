"""What the MCP server is made of: its folder, its progress reports and its replies."""

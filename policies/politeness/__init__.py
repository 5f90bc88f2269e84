"""What a host asks of a crawler, and what its replies mean: delays, robots.txt and block pages."""
